#pragma once

#include <QPen>
#include <QPolygonF>

#include <optional>
#include <vector>

class QPainter;

namespace jostle {

/// How one series is drawn. Its marker and its dashes tell it from the others where colour can't.
struct SeriesLook {
    /// The marker after the last shape is none.
    static constexpr size_t noMarker = 10;

    QColor colour;
    size_t marker = 0;
    size_t line = 0; ///< Line 0 is solid.
    /// A hollow marker has this colour inside.
    std::optional<QColor> hollow;
    bool isBroad = false;

    QPen pen() const;
    void paintMarker(QPainter& painter, QPointF centre) const;
};

void paintCross(QPainter& painter, QPointF centre, const QColor& colour);

/// Returns the pieces of a line that lie in `area`, since Qt's SVG files know no clipping. A point that is
/// not a number leaves a gap.
std::vector<QPolygonF> piecesInside(const QPolygonF& line, const QRectF& area);

} // namespace jostle
