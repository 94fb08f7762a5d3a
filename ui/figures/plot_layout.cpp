#include "figures/plot_layout.h"

#include <QFontMetricsF>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

// These are in lines of the labels' font.
constexpr double titleLines = 3.1;
constexpr double legendPitch = 1.1;
constexpr double legendGap = 0.9;

/// Returns the smallest value above 0 that a member of the plot's points has, or `otherwise` if it is less.
double leastPositive(const Plot& plot, double CurvePoint::* member, double otherwise) {
    for (const Series& series : plot.series)
        for (const CurvePoint& point : series.curve.points)
            if (point.*member > barelyOn)
                otherwise = std::min(otherwise, point.*member);
    return otherwise;
}

Axis horizontalAxis(const Plot& plot, const PlotMarks& marks, double length, double line) {
    Axis axis = plot.axis;
    const bool isRescaled = axis.canChangeScale() && marks.logX && *marks.logX != axis.isLogarithmic();
    if (isRescaled)
        axis.smallest = *marks.logX ? leastPositive(plot, &CurvePoint::x, axis.largest / 2) : 0;
    const double from = marks.visible.left();
    const double to = marks.visible.right();
    const size_t all = axis.ticks.size();
    std::erase_if(axis.ticks, [&](double tick) { return !axis.liesBetween(tick, from, to); });
    if (isRescaled || axis.ticks.size() < std::min<size_t>(all, 4))
        axis.ticks =
            axis.roundTicks(from, to, length / (4 * line), plot.favouriteTick > 0 ? plot.favouriteTick : 1);
    return axis;
}

Axis verticalAxis(const Plot& plot, const PlotMarks& marks, double length, double line) {
    Axis axis{.largest = plot.top > 0 ? plot.top : 1};
    axis.format = [isShare = plot.top == 0](double value) {
        return isShare ? QString::number(100 * value, 'g', 4) + '%' : QString::number(value, 'g', 4);
    };
    if (marks.logY) {
        constexpr double widestRange = 1e6;
        const double least = leastPositive(plot, &CurvePoint::value, axis.largest / 2);
        axis.smallest = std::pow(10, std::floor(std::log10(std::max(least, axis.largest / widestRange))));
    }
    if (marks.logY || marks.visible.height() < 1) {
        axis.ticks = axis.roundTicks(marks.visible.top(), marks.visible.bottom(),
                                     std::min(length / (1.6 * line), 12.0));
    } else {
        const int rows = length > 7 * line ? 4 : 2;
        for (int row = 0; row <= rows; ++row)
            axis.ticks.push_back(axis.largest * row / rows);
    }
    return axis;
}

std::vector<MarkNote> notesInUse(const Plot& plot, const PlotMarks& marks) {
    std::vector<MarkNote> notes = plot.notes;
    std::erase_if(notes, [&](const MarkNote& note) {
        return note.mark == MarkNote::Mark::Cursor && !marks.isOnScreen;
    });
    const auto hasEnded = [&](const Series& series) {
        return series.endMark && !marks.hidden.contains(series.name);
    };
    if (std::ranges::any_of(plot.series, hasEnded))
        notes.push_back({MarkNote::Mark::End, "diverged or failed", "The run diverged or failed here"});
    return notes;
}

/// The entries have their sizes, but no places yet.
std::vector<LegendEntry> legendEntries(const Plot& plot, const std::vector<MarkNote>& notes, bool isOnScreen,
                                       const QFontMetricsF& metrics) {
    std::vector<LegendEntry> entries;
    for (size_t index = 0; index < plot.series.size() && plot.series.size() > 1; ++index)
        entries.push_back({LegendEntry::Kind::Series, index, plot.series[index].name});
    for (size_t index = 0; index < notes.size(); ++index)
        entries.push_back(
            {LegendEntry::Kind::Note, index, isOnScreen ? notes[index].name : notes[index].meaning});
    const double line = metrics.height();
    for (LegendEntry& entry : entries)
        entry.place.setSize(
            {PlotLayout::symbolWidth * line + metrics.horizontalAdvance(entry.text) + 2, legendPitch * line});
    return entries;
}

/// Lays the entries out like words in a paragraph.
void flowLegend(std::vector<LegendEntry>& entries, const QRectF& room, double line) {
    QPointF next = room.topLeft();
    for (LegendEntry& entry : entries) {
        entry.place.setWidth(std::min(entry.place.width(), room.width()));
        if (next.x() > room.left() && next.x() + entry.place.width() > room.right())
            next = {room.left(), next.y() + legendPitch * line};
        entry.place.moveTopLeft(next);
        next.rx() += entry.place.width() + legendGap * line;
    }
}

/// Lays the entries out in one column at the right of `room`.
void stackLegend(std::vector<LegendEntry>& entries, size_t series, const QRectF& room, double line) {
    const auto rows = static_cast<size_t>(std::max(room.height() / line, 2.0));
    entries.resize(std::min(entries.size(), rows));
    if (series > rows)
        entries.back() = {LegendEntry::Kind::More, 0, QString("%1 more…").arg(series - rows + 1)};
    double width = 6 * line;
    for (const LegendEntry& entry : entries)
        width = std::max(width, entry.place.width());
    width = std::min(width, 0.36 * room.width());
    const double pitch = std::min(legendPitch * line, room.height() / static_cast<double>(entries.size()));
    for (double top = room.top(); LegendEntry & entry : entries) {
        entry.place = {room.right() - width, top, width, pitch};
        top += pitch;
    }
}

} // namespace

PlotLayout::PlotLayout(const Plot& plot, const QRectF& frame, const QFont& font, const PlotMarks& marks)
    : visible(marks.visible), notes(notesInUse(plot, marks)) {
    const QFontMetricsF metrics(scaledFont(font, labelSize));
    const double line = metrics.height();
    const QRectF room = frame.adjusted(0.8 * line, titleLines * line, -0.5 * line, -0.3 * line);
    area = frame.adjusted(0, (titleLines + 0.6) * line, 0, -2.7 * line);

    legend = legendEntries(plot, notes, marks.isOnScreen, metrics);
    flowLegend(legend, room, line);
    // On screen, rows of the legend take at most a third of the height that the data has beyond five lines.
    const double lowest = room.top() + (area.height() - 5 * line) / 3;
    const auto isTooLow = [&](const LegendEntry& entry) {
        return marks.isOnScreen && entry.place.bottom() > lowest;
    };
    if (plot.series.size() > 1 && isTooLow(legend[plot.series.size() - 1])) {
        stackLegend(legend, plot.series.size(), room, line);
        area.setRight(legend.front().place.left());
    } else {
        std::erase_if(legend, isTooLow);
        if (!legend.empty())
            area.setTop(legend.back().place.bottom() + 0.6 * line);
    }

    y = verticalAxis(plot, marks, area.height(), line);
    double widest = metrics.horizontalAdvance("100%");
    for (const double tick : y.ticks)
        widest = std::max(widest, metrics.horizontalAdvance(y.format(tick)));
    const double lastLabel = metrics.horizontalAdvance(plot.axis.format(plot.axis.largest));
    area.adjust(widest + 2.1 * line, 0, -std::max(line, lastLabel / 2 + 0.5 * line), 0);
    x = horizontalAxis(plot, marks, area.width(), line);
}

QPointF PlotLayout::pointOf(double xValue, double yValue) const {
    // From this far outside the frame, a line comes in upright, and its arithmetic stays finite.
    constexpr double farAway = 1e4;
    const double height = std::clamp(y.positionOf(yValue), -farAway, farAway);
    return {area.left() + (x.positionOf(xValue) - visible.left()) / visible.width() * area.width(),
            area.bottom() - (height - visible.top()) / visible.height() * area.height()};
}

QPointF PlotLayout::positionAt(QPointF point) const {
    return {visible.left() + (point.x() - area.left()) / area.width() * visible.width(),
            visible.top() + (area.bottom() - point.y()) / area.height() * visible.height()};
}

} // namespace jostle
