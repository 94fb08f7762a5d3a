#include "figures/heat_map.h"

#include "figures/colour_maps.h"

#include <QPainter>
#include <cmath>

namespace jostle {
namespace {

constexpr double labelSize = 0.9;
constexpr double mapTitleLines = 3.5;
constexpr double slant = 40;

double widest(const QStringList& labels, const QFontMetricsF& metrics) {
    double width = 0;
    for (const QString& label : labels)
        width = std::max(width, metrics.horizontalAdvance(label));
    return width + 1;
}

double columnPitch(const HeatMap& map, double width) {
    return width / static_cast<double>(std::max<qsizetype>(map.columns.size(), 1));
}

/// Names that don't fit side by side are slanted, where numbers would be thinned out.
bool isSlanted(const HeatMap& map, double width, const QFontMetricsF& metrics) {
    return (map.hasNamedColumns || map.scale == HeatMap::Scale::Tint) &&
           widest(map.columns, metrics) + 5 > columnPitch(map, width);
}

/// The colour scale has a bar for the good cells and one for the others, if there are such cells.
std::vector<bool> scaleBars(const HeatMap& map) {
    std::vector<bool> bars;
    for (const bool good : {true, false})
        if (std::ranges::any_of(map.cells, [&](const HeatMap::Cell& cell) {
                return cell.good == good && !std::isnan(cell.share);
            }))
            bars.push_back(good);
    return bars;
}

void paintCells(QPainter& painter, const QRectF& area, const HeatMap& map, const Theme& theme) {
    const QFontMetricsF metrics(painter.font());
    const QSizeF size = cellRect(map, area, {0, 0}).size();
    const double gap = std::min(size.width(), size.height()) > 12 ? 1 : 0;
    const double padding = map.scale == HeatMap::Scale::Tint ? 0 : 6;
    const bool numbersFit =
        size.height() >= (padding > 0 ? 1.1 : 0.85) * metrics.height() &&
        std::ranges::all_of(map.cells, [&](const HeatMap::Cell& cell) {
            return padding == 0 || metrics.horizontalAdvance(cell.text) + padding <= size.width();
        });
    for (int row = 0; row < map.rows.size(); ++row) {
        for (int column = 0; column < map.columns.size(); ++column) {
            const HeatMap::Cell& cell = map.at({column, row});
            const QRectF place = cellRect(map, area, {column, row}).adjusted(0, 0, -gap, -gap);
            const QColor colour = cellColour(map, cell, theme);
            painter.fillRect(place, colour);
            if (numbersFit && metrics.horizontalAdvance(cell.text) <= size.width()) {
                painter.setPen(inkOn(colour));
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
        static_cast<int>(std::ceil(0.9 * line * static_cast<double>(map.rows.size()) / area.height()));
    for (int row = 0; row < map.rows.size(); row += std::max(rowStride, 1)) {
        const QRectF place(left, cellRect(map, area, {0, row}).center().y() - line,
                           area.left() - left - 0.3 * line, 2 * line);
        painter.drawText(place, Qt::AlignRight | Qt::AlignVCenter,
                         metrics.elidedText(map.rows[row], Qt::ElideMiddle, place.width() + 1));
    }
    const bool slanted = isSlanted(map, area.width(), metrics);
    const double labelWidth = slanted ? 1.3 * line : widest(map.columns, metrics) + 5;
    const auto stride = static_cast<int>(std::ceil(labelWidth / columnPitch(map, area.width())));
    // The slider's column always has its label, and otherwise the column of 0 does.
    const qsizetype anchor =
        map.setsLastColumnApart ? map.columns.size() - 1 : std::max<qsizetype>(map.columns.indexOf("0"), 0);
    for (int column = static_cast<int>(anchor) % stride; column < map.columns.size(); column += stride) {
        painter.save();
        painter.translate(cellRect(map, area, {column, 0}).center().x(), area.bottom() + 0.2 * line);
        if (!slanted) {
            painter.drawText(QRectF(-10 * line, 0, 20 * line, line), Qt::AlignCenter, map.columns[column]);
        } else {
            painter.rotate(-slant);
            painter.drawText(QRectF(-10 * line, -0.3 * line, 9.9 * line, line),
                             Qt::AlignRight | Qt::AlignVCenter,
                             metrics.elidedText(map.columns[column], Qt::ElideRight, 4.6 * line));
        }
        painter.restore();
    }
    const double titleWidth =
        2 * std::min(area.center().x() - frame.left(), frame.right() - area.center().x()) - line;
    painter.drawText(QRectF(area.left(), frame.bottom() - 1.4 * line, area.width(), line),
                     Qt::AlignCenter | Qt::TextDontClip,
                     metrics.elidedText(map.columnTitle, Qt::ElideRight, titleWidth));
    paintUpright(painter, {frame.left() + 0.5 * line, area.top() - 0.5 * line, line, area.height() + line},
                 map.rowTitle);
}

void paintScale(QPainter& painter, const QRectF& area, const HeatMap& map, const Theme& theme) {
    const double line = QFontMetricsF(painter.font()).height();
    const std::vector<bool> bars = scaleBars(map);
    const QRectF whole(area.right() + 0.5 * line, area.top(), 0.8 * line, area.height());
    QRectF bar(whole.topLeft(),
               QSizeF(whole.width() / std::max(static_cast<double>(bars.size()), 1.0), whole.height()));
    for (const bool good : bars) {
        QLinearGradient ramp(bar.bottomLeft(), bar.topLeft());
        for (const double share : {0.0, 0.5, 1.0})
            ramp.setColorAt(share, cellColour(map, {.share = share, .good = good}, theme));
        painter.fillRect(bar, ramp);
        bar.moveLeft(bar.right());
    }
    const QRectF beside(whole.right() + 0.3 * line, whole.top(), 10 * line, whole.height());
    painter.drawText(beside, Qt::AlignTop, map.highLabel);
    painter.drawText(beside, Qt::AlignBottom, map.lowLabel);
    paintUpright(painter, {beside.left(), beside.top() + line, line, beside.height() - 2 * line},
                 map.scaleTitle);
}

} // namespace

QColor cellColour(const HeatMap& map, const HeatMap::Cell& cell, const Theme& theme) {
    if (std::isnan(cell.share))
        return theme.mixed(theme.text, 0.04);
    return mapColour(map.scale == HeatMap::Scale::Cold ? 1 - cell.share : cell.share, theme, cell.good);
}

QRectF cellArea(const HeatMap& map, const QRectF& frame, const QFont& font) {
    const QFontMetricsF metrics(scaledFont(font, labelSize));
    const double line = metrics.height();
    const double left =
        2.1 * line + std::min(widest(map.rows, metrics),
                              (map.scale == HeatMap::Scale::Tint ? 0.22 : 0.36) * frame.width());
    const double right = 2 * line + std::max(line, widest({map.lowLabel, map.highLabel}, metrics));
    const bool slanted = isSlanted(map, frame.width() - left - right, metrics);
    return frame.adjusted(left, mapTitleLines * line, -right, -(slanted ? 5.2 : 2.9) * line);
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
        paintScale(painter, area, map, theme);
        paintCells(painter, area, map, theme);
        if (map.setsLastColumnApart) {
            const double left = cellRect(map, area, {static_cast<int>(map.columns.size()) - 1, 0}).left();
            painter.fillRect(QRectF(left - 3, area.top(), 5, area.height()), theme.background);
        }
    }
    painter.restore();
}

void paintUntitledHeatMap(QPainter& painter, const QRectF& frame, const HeatMap& map) {
    HeatMap untitled = map;
    untitled.title.clear();
    untitled.subtitle.clear();
    const double line = QFontMetricsF(scaledFont(painter.font(), labelSize)).height();
    paintHeatMap(painter, frame.adjusted(0, (0.6 - mapTitleLines) * line, 0, 0), untitled, Theme());
}

} // namespace jostle
