#pragma once

#include "figures/plot.h"

namespace jostle {

struct LegendEntry {
    enum class Kind {
        Series,
        Note,
        More ///< It counts the series that have no room.
    };

    Kind kind = Kind::Series;
    size_t index = 0; ///< This is its place among the plot's series or the layout's notes.
    QString text;
    QRectF place;
};

/// Where the parts of a plot go in a frame. The legend lies above the data or beside it, and never on it.
struct PlotLayout {
    /// The size of labels, relative to the font, and the room for a legend entry's symbol, in their lines.
    static constexpr double labelSize = 0.9;
    static constexpr double symbolWidth = 2.4;

    PlotLayout() = default;
    PlotLayout(const Plot& plot, const QRectF& frame, const QFont& font, const PlotMarks& marks = {});

    QPointF pointOf(double xValue, double yValue) const;
    /// Returns the positions along both axes of a point in the frame.
    QPointF positionAt(QPointF point) const;

    // The ticks of these axes are the ones in view.
    Axis x;
    Axis y;
    QRectF visible{0, 0, 1, 1};
    QRectF area;
    std::vector<MarkNote> notes; ///< These are the notes on the marks that are drawn.
    std::vector<LegendEntry> legend;
};

} // namespace jostle
