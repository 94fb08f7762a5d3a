#pragma once

#include "figures/chart.h"
#include "figures/plot_layout.h"

#include <QWidget>

class QHBoxLayout;

namespace jostle {

/// A plot with a cursor and a hover read-out. Clicking or dragging picks a value along it. It can be
/// enlarged, zoomed and panned, and its menu sets the axes' scales and hides series.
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
    /// Returns the zoom, the scales and the hidden series as the settings of a figure of `chart`, which start
    /// from `stored`.
    FigureSettings asFigure(const Chart& chart, FigureSettings stored) const;
    const PlotLayout& plotLayout() const { return layout_; }
    std::optional<double> cursorValue() const { return cursor_; }
    QSize minimumSizeHint() const override;

Q_SIGNALS:
    void picked(double value);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::vector<double> measuredValues() const;
    const LegendEntry* legendEntryAt(QPointF point) const;
    QString hoverTextAt(QPointF point) const;
    void hover(std::optional<double> value);
    /// Moves the cursor to the next measured value, and returns false if there is none on that side.
    bool step(bool forwards);
    void layOut();
    void paintBackdrop();

    bool isZoomed() const { return marks_.visible.width() < 1; }
    /// `fixed` is the position that stays where it is.
    void zoomBy(double factor, QPointF fixed);
    QPointF zoomCentre() const;
    void setVisiblePart(QRectF part);
    void setHidden(const QSet<QString>& names);
    void toggleSeries(const QString& name);
    void showMenu(QPoint globalPlace);

    Plot plot_;
    PlotMarks marks_{.isOnScreen = true};
    PlotLayout layout_;
    std::optional<double> cursor_ = 0;
    std::optional<double> cursorBeforePress_;
    std::optional<QPointF> grabbed_; ///< This position follows the pointer during a pan.
    QString note_;
    QRectF textBox_;
    QPixmap backdrop_; ///< All but the cursor; null when it is out of date.
    QHBoxLayout* tools_;
};

} // namespace jostle
