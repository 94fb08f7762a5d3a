#include "figures/series_look.h"

#include <QPainter>

#include <cmath>
#include <numbers>

namespace jostle {
namespace {

/// A regular polygon, or a star if every second corner is drawn in. The radii give all about the same area.
struct MarkerShape {
    int corners = 0;
    double degrees = 0;
    double radius = 0;
    double innerShare = 1;
};

QPolygonF markerOutline(size_t marker) {
    constexpr MarkerShape shapes[SeriesLook::noMarker] = {
        {20, 0, 3.1},     {4, 45, 4},    {3, 0, 4.5},     {4, 0, 4.2},  {3, 180, 4.5},
        {10, 0, 5, 0.48}, {3, 270, 4.5}, {8, 0, 5, 0.42}, {3, 90, 4.5}, {5, 0, 3.7}};
    const MarkerShape& shape = shapes[marker];
    QPolygonF outline;
    for (int corner = 0; corner < shape.corners; ++corner) {
        const double angle = (shape.degrees + 360.0 * corner / shape.corners) * std::numbers::pi / 180;
        const double radius = corner % 2 == 0 ? shape.radius : shape.radius * shape.innerShare;
        outline << radius * QPointF(std::sin(angle), -std::cos(angle));
    }
    return outline;
}

/// Cuts the segment to the area, by Liang and Barsky's method.
std::optional<QLineF> segmentInside(const QLineF& segment, const QRectF& area) {
    if (std::isnan(segment.dx()) || std::isnan(segment.dy()))
        return std::nullopt;
    const std::pair<double, double> edges[] = {{-segment.dx(), segment.x1() - area.left()},
                                               {segment.dx(), area.right() - segment.x1()},
                                               {-segment.dy(), segment.y1() - area.top()},
                                               {segment.dy(), area.bottom() - segment.y1()}};
    double enters = 0;
    double leaves = 1;
    for (const auto& [outwards, room] : edges) {
        if (outwards < 0)
            enters = std::max(enters, room / outwards);
        else if (outwards > 0)
            leaves = std::min(leaves, room / outwards);
        else if (room < 0)
            return std::nullopt;
    }
    if (enters > leaves)
        return std::nullopt;
    return QLineF(segment.pointAt(enters), segment.pointAt(leaves));
}

} // namespace

QPen SeriesLook::pen() const {
    static const QList<qreal> patterns[] = {{5.5, 3}, {8, 2.5, 2, 2.5},         {2, 2.5},
                                            {3.5, 6}, {2, 2.5, 2, 2.5, 9, 2.5}, {16, 5}};
    QPen pen(colour, isBroad ? 8 : 1.7, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin);
    if (line == 0)
        return pen;
    // Qt measures dashes in widths of the pen. Those of a broad stroke are longer, or they would be bars.
    QList<qreal> dashes = patterns[(line - 1) % std::size(patterns)];
    for (qreal& dash : dashes)
        dash *= (isBroad ? 2 : 1) / pen.widthF();
    pen.setDashPattern(dashes);
    return pen;
}

void SeriesLook::paintMarker(QPainter& painter, QPointF centre) const {
    if (marker == noMarker)
        return;
    painter.setPen(hollow ? QPen(colour, 1.2, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin) : Qt::NoPen);
    painter.setBrush(hollow.value_or(colour));
    painter.drawPolygon(markerOutline(marker).translated(centre));
}

void paintCross(QPainter& painter, QPointF centre, const QColor& colour) {
    painter.setPen(QPen(colour, 2.2, Qt::SolidLine, Qt::RoundCap));
    for (const QPointF arm : {QPointF(5, 5), QPointF(5, -5)})
        painter.drawLine(centre - arm, centre + arm);
}

std::vector<QPolygonF> piecesInside(const QPolygonF& line, const QRectF& area) {
    std::vector<QPolygonF> pieces;
    for (qsizetype end = 1; end < line.size(); ++end) {
        const std::optional<QLineF> segment = segmentInside({line[end - 1], line[end]}, area);
        if (!segment)
            continue;
        if (pieces.empty() || pieces.back().back() != segment->p1())
            pieces.emplace_back() << segment->p1();
        pieces.back() << segment->p2();
    }
    return pieces;
}

} // namespace jostle
