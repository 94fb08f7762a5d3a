#include "figures/heat_map.h"

#include "figures/colour_maps.h"

#include <QPainter>
#include <cmath>

namespace jostle {
namespace {

constexpr double labelSize = 0.88;
constexpr double slant = 40;

double widest(const QStringList& labels, const QFontMetricsF& metrics) {
    double width = 0;
    for (const QString& label : labels)
        width = std::max(width, metrics.horizontalAdvance(label));
    return width + 1;
}

/// How many columns share one level label, or 0 where every column needs its own, slanted.
int labelStride(const HeatMap& map, double width, const QFontMetricsF& metrics) {
    const double pitch = width / static_cast<double>(std::max<qsizetype>(map.columns.size(), 1));
    const auto stride = static_cast<int>(std::ceil((widest(map.columns, metrics) + 5) / pitch));
    return stride > 1 && map.scale == HeatMap::Scale::Tint ? 0 : stride;
}

QColor colourOf(const HeatMap& map, const HeatMap::Cell& cell, const Theme& theme) {
    if (std::isnan(cell.share))
        return theme.mixed(theme.text, 0.04);
    return map.scale == HeatMap::Scale::Heat
               ? QColor(heatColour(cell.share))
               : theme.mixed(cell.good ? theme.good() : theme.bad(), 0.14 + 0.86 * cell.share);
}

void paintCells(QPainter& painter, const QRectF& area, const HeatMap& map, const Theme& theme) {
    const QFontMetricsF metrics(painter.font());
    const QSizeF size = cellRect(map, area, {0, 0}).size();
    const double gap = std::min(size.width(), size.height()) > 12 ? 1 : 0;
    const double padding = map.scale == HeatMap::Scale::Heat ? 8 : 0;
    const bool numbersFit =
        size.height() >= (padding > 0 ? 1.1 : 0.85) * metrics.height() &&
        std::ranges::all_of(map.cells, [&](const HeatMap::Cell& cell) {
            return padding == 0 || metrics.horizontalAdvance(cell.text) + padding <= size.width();
        });
    for (int row = 0; row < map.rows.size(); ++row) {
        for (int column = 0; column < map.columns.size(); ++column) {
            const HeatMap::Cell& cell = map.at({column, row});
            const QRectF place = cellRect(map, area, {column, row}).adjusted(0, 0, -gap, -gap);
            const QColor colour = colourOf(map, cell, theme);
            painter.fillRect(place, colour);
            if (numbersFit && metrics.horizontalAdvance(cell.text) <= size.width()) {
                painter.setPen(qGray(colour.rgb()) > 135 ? Qt::black : Qt::white);
                painter.drawText(place, Qt::AlignCenter | Qt::TextDontClip, cell.text);
            }
        }
    }
}

void paintLabels(QPainter& painter, const QRectF& frame, const QRectF& area, const HeatMap& map) {
    const QFontMetricsF metrics(painter.font());
    const double line = metrics.height();
    const double left = frame.left() + 1.8 * line;
    const auto rowStride =
        static_cast<int>(std::ceil(0.85 * line * static_cast<double>(map.rows.size()) / area.height()));
    for (int row = 0; row < map.rows.size(); row += std::max(rowStride, 1)) {
        const QRectF place(left, cellRect(map, area, {0, row}).center().y() - line,
                           area.left() - left - 0.3 * line, 2 * line);
        painter.drawText(place, Qt::AlignRight | Qt::AlignVCenter,
                         metrics.elidedText(map.rows[row], Qt::ElideMiddle, place.width() + 1));
    }
    const int stride = labelStride(map, area.width(), metrics);
    for (int column = 0; column < map.columns.size(); column += std::max(stride, 1)) {
        painter.save();
        painter.translate(cellRect(map, area, {column, 0}).center().x(), area.bottom() + 0.2 * line);
        if (stride > 0) {
            painter.drawText(QRectF(-10 * line, 0, 20 * line, line), Qt::AlignCenter, map.columns[column]);
        } else {
            painter.rotate(-slant);
            painter.drawText(QRectF(-10 * line, -0.3 * line, 9.9 * line, line),
                             Qt::AlignRight | Qt::AlignVCenter,
                             metrics.elidedText(map.columns[column], Qt::ElideRight, 4.6 * line));
        }
        painter.restore();
    }
    painter.drawText(QRectF(area.left(), frame.bottom() - 1.4 * line, area.width(), line),
                     Qt::AlignCenter | Qt::TextDontClip, map.columnTitle);
    painter.save();
    painter.translate(frame.left() + 0.5 * line, area.center().y());
    painter.rotate(-90);
    painter.drawText(QRectF(-20 * line, 0, 40 * line, line), Qt::AlignCenter, map.rowTitle);
    painter.restore();
}

void paintKey(QPainter& painter, const QRectF& area, const HeatMap& map) {
    const double line = QFontMetricsF(painter.font()).height();
    const QRectF key(area.right() + 0.6 * line, area.top(), 0.6 * line, area.height());
    QLinearGradient ramp(key.bottomLeft(), key.topLeft());
    for (int stop = 0; stop <= 10; ++stop)
        ramp.setColorAt(stop / 10.0, heatColour(stop / 10.0));
    painter.fillRect(key, ramp);
    const QRectF beside(key.right() + 0.3 * line, key.top(), 10 * line, key.height());
    painter.drawText(beside, Qt::AlignTop, map.highLabel);
    painter.drawText(beside, Qt::AlignBottom, map.lowLabel);
}

} // namespace

QRectF cellArea(const HeatMap& map, const QRectF& frame, const QFont& font) {
    const QFontMetricsF metrics(scaledFont(font, labelSize));
    const double line = metrics.height();
    const double left =
        2.1 * line + std::min(widest(map.rows, metrics),
                              (map.scale == HeatMap::Scale::Tint ? 0.22 : 0.36) * frame.width());
    const double right =
        map.highLabel.isEmpty() ? line : 2 * line + widest({map.lowLabel, map.highLabel}, metrics);
    const bool slanted = labelStride(map, frame.width() - left - right, metrics) == 0;
    return frame.adjusted(left, 3.5 * line, -right, -(slanted ? 5.2 : 2.9) * line);
}

QRectF cellRect(const HeatMap& map, const QRectF& area, QPoint cell) {
    const auto corner = [&](int column, int row) {
        return QPointF(
            std::round(area.left() + area.width() * column / static_cast<double>(map.columns.size())),
            std::round(area.top() + area.height() * row / static_cast<double>(map.rows.size())));
    };
    return {corner(cell.x(), cell.y()), corner(cell.x() + 1, cell.y() + 1)};
}

void paintHeatMap(QPainter& painter, const QRectF& frame, const HeatMap& map, const Theme& theme,
                  double titleMargin) {
    painter.save();
    const QRectF area = cellArea(map, frame, painter.font());
    const QFont small = scaledFont(painter.font(), labelSize);
    paintTitles(painter, frame, map.title, map.subtitle, theme, titleMargin);
    if (!map.cells.empty() && area.isValid()) {
        painter.setFont(small);
        painter.setPen(theme.muted());
        paintLabels(painter, frame, area, map);
        if (!map.highLabel.isEmpty())
            paintKey(painter, area, map);
        paintCells(painter, area, map, theme);
    }
    painter.restore();
}

Figure figureOf(const HeatMap& map) {
    const QSize size(720, std::clamp(140 + 20 * static_cast<int>(map.rows.size()), 480, 4000));
    return {size, [=](QPainter& painter) { paintHeatMap(painter, QRectF(QPointF(), size), map, Theme()); }};
}

} // namespace jostle
