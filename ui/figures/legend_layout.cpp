#include "figures/legend_layout.h"

#include "figures/series_look.h"

#include <algorithm>
#include <span>

namespace jostle {
namespace {

// These are in lines of the labels' font.
constexpr double legendPitch = 1.1;
constexpr double legendGap = 0.9;

double widthOf(const LegendEntry& entry, const QFontMetricsF& metrics) {
    return LegendEntry::symbolWidth * metrics.height() + metrics.horizontalAdvance(entry.text) + 2;
}

size_t seriesIn(const Legend& legend) {
    return static_cast<size_t>(std::ranges::count(legend, LegendEntry::Kind::Series, &LegendEntry::kind));
}

LegendEntry moreEntry(size_t count) {
    return {LegendEntry::Kind::More, 0, QString("%1 more…").arg(count)};
}

/// Lays the entries out below each other, and returns their bounds.
QRectF fillColumn(std::span<LegendEntry> entries, QPointF top, double widest, const QFontMetricsF& metrics) {
    const double line = metrics.height();
    QRectF column(top, QSizeF(0, 0));
    for (LegendEntry& entry : entries) {
        entry.place = {column.bottomLeft(), QSizeF(widthOf(entry, metrics), legendPitch * line)};
        if (entry.place.width() > widest) {
            const QRectF text(0, 0, widest - LegendEntry::symbolWidth * line, 0);
            entry.place.setSize({widest, metrics.boundingRect(text, Qt::TextWordWrap, entry.text).height() +
                                             (legendPitch - 1) * line});
        }
        column = column.united(entry.place);
    }
    return column;
}

/// Fills one column after another, so that the series of one model stay together. Returns their size.
QSizeF fillColumns(std::span<LegendEntry> entries, size_t rows, double widest, const QFontMetricsF& metrics) {
    QRectF all;
    for (size_t first = 0; first < entries.size(); first += rows) {
        const QPointF top(first == 0 ? 0 : all.right() + legendGap * metrics.height(), 0);
        all = all.united(
            fillColumn(entries.subspan(first, std::min(rows, entries.size() - first)), top, widest, metrics));
    }
    return all.size();
}

/// Uses as few rows as fit the width, and returns their height.
double fillTable(std::span<LegendEntry> entries, double width, size_t mostColumns,
                 const QFontMetricsF& metrics) {
    size_t rows = std::max<size_t>((entries.size() + mostColumns - 1) / mostColumns, 1);
    QSizeF size = fillColumns(entries, rows, width, metrics);
    while (size.width() > width && rows < entries.size())
        size = fillColumns(entries, ++rows, width, metrics);
    return size.height();
}

void tabulateAll(Legend& legend, double width, size_t mostColumns, const QFontMetricsF& metrics) {
    const std::span notes(std::ranges::find(legend, LegendEntry::Kind::Note, &LegendEntry::kind),
                          legend.end());
    const double top =
        fillTable(std::span(legend).first(legend.size() - notes.size()), width, mostColumns, metrics);
    fillTable(notes, width, mostColumns, metrics);
    for (LegendEntry& note : notes)
        note.place.translate(0, top);
}

double lengthInside(const std::vector<QPolygonF>& lines, const QRectF& box) {
    double length = 0;
    for (const QPolygonF& line : lines)
        for (const QPolygonF& piece : piecesInside(line, box))
            for (qsizetype end = 1; end < piece.size(); ++end)
                length += QLineF(piece[end - 1], piece[end]).length();
    return length;
}

} // namespace

QRectF boundsOf(const Legend& legend) {
    QRectF bounds;
    for (const LegendEntry& entry : legend)
        bounds = bounds.united(entry.place);
    return bounds;
}

void moveLegend(Legend& legend, QPointF topLeft) {
    const QPointF shift = topLeft - boundsOf(legend).topLeft();
    for (LegendEntry& entry : legend)
        entry.place.translate(shift);
}

void flowLegend(Legend& legend, const QRectF& room, const QFontMetricsF& metrics) {
    const double line = metrics.height();
    QPointF next = room.topLeft();
    for (LegendEntry& entry : legend) {
        const double width = std::min(widthOf(entry, metrics), room.width());
        if (next.x() > room.left() && next.x() + width > room.right())
            next = {room.left(), next.y() + legendPitch * line};
        entry.place = {next, QSizeF(width, legendPitch * line)};
        next.rx() += width + legendGap * line;
    }
}

void stackLegend(Legend& legend, const QRectF& room, const QFontMetricsF& metrics) {
    const double line = metrics.height();
    const size_t series = seriesIn(legend);
    const auto rows = static_cast<size_t>(std::max(room.height() / line, 2.0));
    legend.resize(std::min(legend.size(), rows));
    if (series > rows)
        legend.back() = moreEntry(series - rows + 1);
    double width = 6 * line;
    for (const LegendEntry& entry : legend)
        width = std::max(width, widthOf(entry, metrics));
    width = std::min(width, 0.36 * room.width());
    const double pitch = std::min(legendPitch * line, room.height() / static_cast<double>(legend.size()));
    for (double top = room.top(); LegendEntry & entry : legend) {
        entry.place = {room.right() - width, top, width, pitch};
        top += pitch;
    }
}

void tabulateLegend(Legend& legend, const QSizeF& room, size_t mostColumns, const QFontMetricsF& metrics) {
    const size_t series = seriesIn(legend);
    const auto fits = [&] {
        tabulateAll(legend, room.width(), mostColumns, metrics);
        return boundsOf(legend).height() <= room.height() + 0.5;
    };
    if (fits())
        return;
    // The notes give way first, and then the last series.
    legend.resize(series);
    for (size_t kept = series; !fits() && kept > 1;) {
        legend.resize(--kept);
        legend.push_back(moreEntry(series - kept));
    }
}

void placeInside(Legend& legend, LegendPlace corner, const QRectF& area,
                 const std::vector<QPolygonF>& lines) {
    const QSizeF size = boundsOf(legend).size();
    const auto boxAt = [&](LegendPlace place) {
        const bool isLeft = place == LegendPlace::TopLeft || place == LegendPlace::BottomLeft;
        const bool isTop = place == LegendPlace::TopLeft || place == LegendPlace::TopRight;
        return QRectF(QPointF(isLeft ? area.left() : area.right() - size.width(),
                              isTop ? area.top() : area.bottom() - size.height()),
                      size);
    };
    if (corner == LegendPlace::Inside)
        corner = std::ranges::min(
            {LegendPlace::TopRight, LegendPlace::BottomLeft, LegendPlace::BottomRight, LegendPlace::TopLeft},
            {}, [&](LegendPlace place) { return lengthInside(lines, boxAt(place)); });
    moveLegend(legend, boxAt(corner).topLeft());
}

} // namespace jostle
