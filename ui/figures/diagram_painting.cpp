#include "figures/diagram_painting.h"

#include "figures/colour_maps.h"

#include <QPainter>
#include <QPainterPath>

#include <cmath>

namespace jostle {
namespace {

QColor fillOf(const ModelDiagram::Box& box, const BoxMarks& marks, const Theme& theme) {
    if (!std::isnan(marks.measured.share))
        return mapColour(1 - marks.measured.share, theme);
    return theme.mixed(theme.text, box.tensors.empty() ? 0 : 0.07);
}

void paintChosenMark(QPainter& painter, QPointF centre, double line, const Theme& theme) {
    painter.setPen(QPen(theme.background, 1.2));
    painter.setBrush(theme.good());
    painter.drawEllipse(centre, 0.48 * line, 0.48 * line);
    painter.setPen(QPen(theme.background, 0.12 * line, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(QPolygonF({centre + QPointF(-0.22, 0) * line, centre + QPointF(-0.06, 0.17) * line,
                                    centre + QPointF(0.22, -0.15) * line}));
}

void paintEdge(QPainter& painter, const QPolygonF& points, const QColor& colour, double width) {
    QPainterPath path(points.front());
    for (const QPointF& point : points.sliced(1)) {
        const QPointF from = path.currentPosition();
        const double middle = (from.y() + point.y()) / 2;
        path.cubicTo({from.x(), middle}, {point.x(), middle}, point);
    }
    QPen pen(colour, width);
    pen.setCosmetic(true);
    painter.strokePath(path, pen);
    const QPointF tip = points.back();
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF({tip, tip + QPointF(-3, -5), tip + QPointF(3, -5)}));
}

/// Writes `right` whole, and as much of `left` as there is room for beside it.
void paintRow(QPainter& painter, const QRectF& row, const QString& left, const QFont& leftFont,
              const QString& right, Qt::TextElideMode elision) {
    const QFont font = painter.font();
    painter.drawText(row, Qt::AlignRight | Qt::AlignVCenter, right);
    const double room = row.width() - QFontMetricsF(font).horizontalAdvance(right + ' ');
    painter.setFont(leftFont);
    painter.drawText(row, Qt::AlignVCenter, QFontMetricsF(leftFont).elidedText(left, elision, room));
    painter.setFont(font);
}

/// Ops that only move values about are left out, except the last one, which gives the box its shape.
QString titleOf(const ModelDiagram::Box& box) {
    QStringList ops = box.ops.first(box.ops.size() - 1);
    ops.removeAll("Reshape");
    ops.removeAll("Transpose");
    return (ops << box.ops.back()).join(" › ").replace("Normalization", "Norm");
}

QString shapeWithoutBatch(Shape shape) {
    if (shape.size() > 1 && shape.front() == 1)
        shape.erase(shape.begin());
    return qt(describe(shape));
}

void paintTexts(QPainter& painter, const QRectF& place, const ModelDiagram::Box& box, const BoxMarks& marks,
                double line) {
    const QRectF inside = place.adjusted(0.7 * line, 0.2 * line, -0.5 * line, -0.2 * line);
    const QString ops = titleOf(box);
    const QFont font = painter.font();
    if (box.tensors.empty()) {
        paintRow(painter, inside, ops, box.isEnd ? boldFont(font) : font, shapeWithoutBatch(box.shape),
                 Qt::ElideRight);
        return;
    }
    const QRectF first(inside.topLeft(), QSizeF(inside.width(), inside.height() / 2));
    paintRow(painter, first, ops, boldFont(font), shapeWithoutBatch(box.shape), Qt::ElideRight);
    paintRow(painter, first.translated(0, first.height()), box.name, font, marks.measured.text,
             Qt::ElideLeft);
}

} // namespace

void paintDiagram(QPainter& painter, const QRectF& area, const QTransform& view, const ModelDiagram& diagram,
                  const std::vector<BoxMarks>& marks, std::optional<size_t> current, const Theme& theme) {
    painter.save();
    painter.setClipRect(area);
    painter.setRenderHint(QPainter::Antialiasing);
    const double line = QFontMetricsF(painter.font()).height();
    const QTransform toPixels = QTransform::fromScale(line, line);
    painter.setFont(scaledFont(painter.font(), 0.9));
    painter.setTransform(toPixels.inverted() * view, true);
    const QRectF visible = view.inverted().mapRect(area).adjusted(-1, -1, 1, 1);
    const bool isLegible = view.m11() > 5;

    for (const ModelDiagram::Edge& edge : diagram.edges) {
        const bool isLit = edge.from == current || edge.to == current;
        if (edge.path.front().y() < visible.bottom() && edge.path.back().y() > visible.top())
            paintEdge(painter, toPixels.map(edge.path), isLit ? theme.text : theme.mixed(theme.text, 0.5),
                      painter.device()->devicePixelRatioF());
    }
    for (size_t index = 0; index < diagram.boxes.size(); ++index) {
        const ModelDiagram::Box& box = diagram.boxes[index];
        if (!box.place.intersects(visible))
            continue;
        const QRectF place = toPixels.mapRect(box.place);
        const QColor fill = fillOf(box, marks[index], theme);
        const double pixel = line / view.m11();
        QPen outline(theme.neutral(), isLegible ? pixel : 0.4 * pixel);
        if (index == current)
            outline = QPen(theme.text, 2 * pixel);
        painter.setPen(outline);
        painter.setBrush(fill);
        const double radius = box.isEnd ? place.height() / 2 : 0.3 * line;
        painter.drawRoundedRect(place, radius, radius);
        if (marks[index].isChosen)
            paintChosenMark(painter, {place.left(), place.center().y()}, line, theme);
        painter.setPen(box.tensors.empty() && !box.isEnd ? theme.muted() : inkOn(fill));
        if (isLegible)
            paintTexts(painter, place, box, marks[index], line);
    }
    painter.restore();
}

void paintOverview(QPainter& painter, const QRectF& strip, const QRectF& visible, const ModelDiagram& diagram,
                   const std::vector<BoxMarks>& marks, const Theme& theme) {
    painter.save();
    const QRectF& bounds = diagram.bounds;
    const QTransform squeeze = QTransform::fromTranslate(strip.left(), strip.top())
                                   .scale(strip.width() / bounds.width(), strip.height() / bounds.height())
                                   .translate(-bounds.left(), -bounds.top());
    painter.fillRect(strip, theme.mixed(theme.text, 0.04));
    for (size_t index = 0; index < diagram.boxes.size(); ++index) {
        const ModelDiagram::Box& box = diagram.boxes[index];
        QRectF place = squeeze.mapRect(box.place);
        if (!box.kernels.empty())
            place.setHeight(std::max(place.height(), 2.0));
        const bool isMeasured = !std::isnan(marks[index].measured.share);
        const QColor grey = theme.mixed(theme.text, box.kernels.empty() ? 0.1 : 0.25);
        painter.fillRect(place, isMeasured ? fillOf(box, marks[index], theme) : grey);
    }
    painter.setPen(QPen(theme.good(), 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(squeeze.mapRect(visible) & strip);
    painter.restore();
}

void paintDiagramKey(QPainter& painter, const QRectF& row, const HeatMap& scale, const Theme& theme) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(scaledFont(painter.font(), 0.9));
    const QFontMetricsF metrics(painter.font());
    const double line = metrics.height();
    QRectF rest = row;
    const auto write = [&](const QString& text) {
        painter.setPen(theme.muted());
        painter.drawText(rest, Qt::AlignVCenter, metrics.elidedText(text, Qt::ElideRight, rest.width()));
        rest.setLeft(std::min(rest.left() + metrics.horizontalAdvance(text) + 0.4 * line, rest.right()));
    };
    if (!scale.cells.empty()) {
        write(scale.scaleTitle + ' ' + scale.highLabel);
        const QRectF bar(rest.left(), row.center().y() - 0.35 * line, 4 * line, 0.7 * line);
        QLinearGradient ramp(bar.topLeft(), bar.topRight());
        for (const double share : {0.0, 0.5, 1.0})
            ramp.setColorAt(share, mapColour(share, theme));
        painter.fillRect(bar, ramp);
        rest.setLeft(bar.right() + 0.4 * line);
        write(scale.lowLabel + "   ");
    }
    paintChosenMark(painter, {rest.left() + 0.5 * line, row.center().y()}, line, theme);
    rest.setLeft(rest.left() + 1.3 * line);
    write("Chosen for the noise. Click a layer; Ctrl+click adds.");
    painter.restore();
}

} // namespace jostle
