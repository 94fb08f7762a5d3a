#pragma once

#include "figures/triptych.h"

#include <QWidget>

namespace jostle {

/// The three panes, which zoom and pan together.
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

    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    TriptychLayout panes() const;
    void setVisiblePart(QRectF part);

    std::optional<Triptych> triptych_;
    QString message_;
    std::optional<double> progress_;
    QRectF visible_{0, 0, 1, 1};
    QPointF dragFrom_;
};

} // namespace jostle
