#pragma once

#include "figures/plot.h"

#include <QWidget>

class QHBoxLayout;

namespace jostle {

/// A plot with a cursor and a hover read-out. Clicking or dragging picks a value along it.
class PlotView : public QWidget {
    Q_OBJECT

public:
    explicit PlotView(QWidget* parent = nullptr);

    /// `note` stands in the middle while there are no points.
    void showPlot(Plot plot, const QString& note);
    /// Without a value, no cursor is shown.
    void setCursorAt(std::optional<double> value);

    /// To the right of the title.
    void addTool(QWidget* tool, bool first = false);

    const Plot& plot() const { return plot_; }
    const PlotMarks& marks() const { return marks_; }
    std::optional<double> cursorValue() const { return cursor_; }
    QSize minimumSizeHint() const override;

Q_SIGNALS:
    void picked(double value);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::vector<double> measuredValues() const;
    void hover(std::optional<double> value);
    void paintBackdrop();

    Plot plot_;
    PlotMarks marks_;
    std::optional<double> cursor_ = 0;
    QString note_;
    QRectF textBox_;
    QPixmap backdrop_; ///< All but the cursor; null when it is out of date.
    QHBoxLayout* tools_;
};

} // namespace jostle
