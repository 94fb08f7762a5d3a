#pragma once

#include "figures/plot.h"

namespace jostle {

/// Where the parts of a plot go in a frame. The legend lies on the data only if it is asked to.
struct PlotLayout {
    /// The size of labels, relative to the font.
    static constexpr double labelSize = 0.9;

    PlotLayout() = default;
    PlotLayout(const Plot& plot, const QRectF& frame, const QFont& font, const PlotMarks& marks = {});

    QPointF pointOf(double xValue, double yValue) const;
    /// Returns the positions along both axes of a point in the frame.
    QPointF positionAt(QPointF point) const;
    /// Returns a series' points from left to right.
    std::vector<CurvePoint> pointsOf(const Series& series) const;
    QPolygonF lineThrough(const Series& series) const;

    // The ticks of these axes are the ones in view.
    Axis x;
    Axis y;
    QRectF visible{0, 0, 1, 1};
    QRectF area;
    std::vector<MarkNote> notes; ///< These are the notes on the marks that are drawn.
    Legend legend;

private:
    void placeLegendOnScreen(const Plot& plot, const QRectF& frame, const QFontMetricsF& metrics);
    void placeLegendOutside(const Plot& plot, LegendPlace place, const QRectF& frame,
                            const QFontMetricsF& metrics);
    void layOutVertically(const Plot& plot, const PlotMarks& marks, double line);
    void layOutHorizontally(const Plot& plot, const PlotMarks& marks, double line);
};

} // namespace jostle
