#pragma once

#include <QFontMetricsF>
#include <QPolygonF>

#include <vector>

namespace jostle {

/// The order is that of the choices of the setting "legend".
enum class LegendPlace { Top, Bottom, Right, Inside, TopLeft, TopRight, BottomLeft, BottomRight, None };

struct LegendEntry {
    /// The room for an entry's symbol, in lines of its font.
    static constexpr double symbolWidth = 2.4;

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

/// The series come ahead of the notes.
using Legend = std::vector<LegendEntry>;

QRectF boundsOf(const Legend& legend);

/// On screen, each entry is one line, and the entries follow each other like words in a paragraph.
void flowLegend(Legend& legend, const QRectF& room, const QFontMetricsF& metrics);

/// On screen, a long legend is one column at the right of `room`.
void stackLegend(Legend& legend, const QRectF& room, const QFontMetricsF& metrics);

/// In a file, the series stand in as few rows as `mostColumns` and the width allow, with the notes below, and
/// long texts are wrapped. The legend starts at the origin.
void tabulateLegend(Legend& legend, const QSizeF& room, size_t mostColumns, const QFontMetricsF& metrics);

/// Moves the legend into a corner of the data. For `Inside`, that is the one where it covers least of the
/// lines.
void placeInside(Legend& legend, LegendPlace corner, const QRectF& area, const std::vector<QPolygonF>& lines);

void moveLegend(Legend& legend, QPointF topLeft);

} // namespace jostle
