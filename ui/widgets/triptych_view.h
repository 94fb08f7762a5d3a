#pragma once

#include "figures/triptych.h"

#include <QWidget>

namespace jostle {

/// The three panes, which zoom and pan together, or scroll together through a row's features.
class TriptychView : public QWidget {
    Q_OBJECT

public:
    explicit TriptychView(QWidget* parent = nullptr);

    void showTriptych(const Triptych& triptych);
    void showMessage(const QString& message);

    /// Marks the adversarial pane as being worked on, until the next triptych.
    void showProgress(double done);

    void zoomBy(double factor, QPointF anchor = {0.5, 0.5});
    void resetZoom();
    QRectF visiblePart() const { return visible_; }
    size_t skippedFeatures() const { return skippedFeatures_; }

    /// While painting, a drag adds to the mask and doesn't pan.
    void setPainting(bool painting);
    void showMask(const std::shared_ptr<const Image>& mask);
    /// Says what a click on a bar does.
    void setBarHint(const QString& hint) { barHint_ = hint; }
    TriptychLayout panes() const;

    QSize minimumSizeHint() const override;

Q_SIGNALS:
    void classPicked(int index);
    /// Null once all of it is erased.
    void maskPainted(std::shared_ptr<const jostle::Image> mask);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void setVisiblePart(QRectF part);
    FeatureGrid featureGrid() const;
    void scrollFeatures(double count);
    /// Returns false if the key is not one that scrolls.
    bool scrollFeaturesByKey(int key);
    std::optional<int> classAt(QPointF position) const;
    QString hintAt(QPointF position) const;
    void updateCursor(QPointF position);
    void stroke(QPointF from, QPointF to, bool erase);
    /// Sets the pixels of the mask whose centres, in shares of the picture, are `inside`.
    void changeMask(const std::function<bool(QPointF)>& inside, bool erase);

    std::optional<Triptych> triptych_;
    QString message_;
    std::optional<double> progress_;
    QRectF visible_{0, 0, 1, 1};
    size_t skippedFeatures_ = 0;
    double wheelRest_ = 0; ///< A touchpad sends less than a step at a time.
    QPointF dragFrom_;
    size_t dragPane_ = 0;
    bool painting_ = false;
    std::shared_ptr<const Image> mask_;
    QImage veil_; ///< Over what the mask leaves out.
    QString barHint_;
};

} // namespace jostle
