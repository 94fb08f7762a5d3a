#include "figures/plot_layout.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {
namespace {

// These are in lines of the labels' font.
constexpr double titleLines = 3.1;
constexpr double leastDataLines = 5;

/// Returns the smallest value above 0 that a member of the plot's points has, or `otherwise` if it is less.
double leastPositive(const Plot& plot, double CurvePoint::* member, double otherwise) {
    for (const Series& series : plot.series)
        for (const CurvePoint& point : series.curve.points)
            if (point.*member > barelyOn)
                otherwise = std::min(otherwise, point.*member);
    return otherwise;
}

/// Widens the axis to hold the range, and returns the positions of the range's ends.
std::pair<double, double> holdRange(Axis& axis, const AxisRange& range) {
    axis.largest = std::max(axis.largest, range.high);
    if (!axis.isLogarithmic())
        axis.lowest = std::min(axis.lowest, range.low);
    else if (range.low > 0)
        axis.smallest = std::min(axis.smallest, range.low);
    if (!axis.descending)
        return {axis.positionOf(range.low), axis.positionOf(range.high)};
    // Such an axis has its 0 at the left, so a range from 0 shows all of it.
    if (range.low <= 0)
        return {0, 1};
    return {axis.positionOf(range.high), axis.positionOf(range.low)};
}

std::vector<MarkNote> notesInUse(const Plot& plot, const PlotMarks& marks) {
    using Mark = MarkNote::Mark;
    std::vector<MarkNote> notes = plot.notes;
    std::erase_if(notes, [&](const MarkNote& note) {
        if (note.mark == Mark::Band || note.mark == Mark::Trials)
            return !marks.hasBands || plot.series.empty();
        return note.mark == Mark::Cursor && !marks.isOnScreen;
    });
    const auto hasEnded = [&](const Series& series) {
        return series.endMark && !marks.hidden.contains(series.name);
    };
    if (std::ranges::any_of(plot.series, hasEnded))
        notes.push_back({Mark::End, "diverged or failed", "The run diverged or failed here"});
    return notes;
}

/// The entries have no places yet.
Legend legendEntries(const Plot& plot, const std::vector<MarkNote>& notes, const PlotMarks& marks,
                     double width) {
    Legend legend;
    if (marks.legend == LegendPlace::None)
        return legend;
    const bool namesSeries = plot.series.size() > 1 || marks.legend;
    for (size_t index = 0; index < plot.series.size() && namesSeries; ++index)
        if (marks.isOnScreen || !plot.series[index].name.isEmpty())
            legend.push_back({LegendEntry::Kind::Series, index, plot.series[index].name});
    // A whole sentence needs a wide row of its own.
    constexpr double wideEnough = 480;
    const bool isBrief = marks.isOnScreen || marks.legend >= LegendPlace::Right || width < wideEnough;
    for (size_t index = 0; index < notes.size(); ++index)
        legend.push_back(
            {LegendEntry::Kind::Note, index, isBrief ? notes[index].name : notes[index].meaning});
    return legend;
}

} // namespace

PlotLayout::PlotLayout(const Plot& plot, const QRectF& frame, const QFont& font, const PlotMarks& marks)
    : visible(marks.visible), notes(notesInUse(plot, marks)),
      legend(legendEntries(plot, notes, marks, frame.width())) {
    const QFontMetricsF metrics(scaledFont(font, labelSize));
    const double line = metrics.height();
    const LegendPlace place = marks.legend.value_or(LegendPlace::Top);
    const bool isInside = place >= LegendPlace::Inside;
    const double titles = marks.isOnScreen
                              ? titleLines * line
                              : wrappedTitlesHeight(font, frame.width(), plot.title, plot.subtitle);
    const bool hasXTitle = marks.isOnScreen || !plot.xTitle.isEmpty();
    area = frame.adjusted(0, titles + 0.6 * line, 0, -(hasXTitle ? 2.7 : 1.5) * line);
    if (marks.isOnScreen)
        placeLegendOnScreen(plot, frame, metrics);
    else if (!isInside && !legend.empty())
        placeLegendOutside(plot, place, frame, metrics);

    layOutVertically(plot, marks, line);
    double widest = metrics.horizontalAdvance("100%");
    for (const double tick : y.ticks)
        widest = std::max(widest, metrics.horizontalAdvance(y.format(tick)));
    const double lastLabel =
        metrics.horizontalAdvance(plot.axis.format(marks.xRange ? marks.xRange->high : plot.axis.largest));
    const bool hasYTitle = marks.isOnScreen || !plot.yTitle.isEmpty();
    area.adjust(widest + (hasYTitle ? 2.1 : 0.7) * line, 0, -std::max(line, lastLabel / 2 + 0.5 * line), 0);
    layOutHorizontally(plot, marks, line);

    if (isInside && !legend.empty()) {
        const QRectF room = area.adjusted(0.4 * line, 0.4 * line, -0.3 * line, -0.4 * line);
        tabulateLegend(legend, room.size(), 1, metrics);
        std::vector<QPolygonF> lines;
        lines.reserve(plot.series.size());
        for (const Series& series : plot.series)
            lines.push_back(lineThrough(series));
        placeInside(legend, place, room, lines);
    }
}

void PlotLayout::placeLegendOnScreen(const Plot& plot, const QRectF& frame, const QFontMetricsF& metrics) {
    const double line = metrics.height();
    const QRectF room = frame.adjusted(0.8 * line, titleLines * line, -0.5 * line, -0.3 * line);
    flowLegend(legend, room, metrics);
    // Rows of the legend take at most a third of the height that the data can spare.
    const double lowest = room.top() + (area.height() - leastDataLines * line) / 3;
    const auto isTooLow = [&](const LegendEntry& entry) { return entry.place.bottom() > lowest; };
    if (plot.series.size() > 1 && isTooLow(legend[plot.series.size() - 1])) {
        stackLegend(legend, room, metrics);
        area.setRight(legend.front().place.left());
    } else {
        std::erase_if(legend, isTooLow);
        if (!legend.empty())
            area.setTop(legend.back().place.bottom() + 0.6 * line);
    }
}

void PlotLayout::placeLegendOutside(const Plot& plot, LegendPlace place, const QRectF& frame,
                                    const QFontMetricsF& metrics) {
    const double line = metrics.height();
    if (place == LegendPlace::Right) {
        tabulateLegend(legend, {0.42 * frame.width(), frame.bottom() - area.top()}, 1, metrics);
        area.setRight(frame.right() - 0.3 * line - boundsOf(legend).width());
        moveLegend(legend, area.topRight() - QPointF(0, 0.5 * line));
        return;
    }
    const double left = frame.left() + 0.5 * line;
    // Where the lines stand for models, each model gets a column.
    std::set<std::optional<size_t>> lines;
    for (const Series& series : plot.series)
        lines.insert(series.line);
    const bool hasModels = lines.size() > 1 && !lines.contains(std::nullopt);
    tabulateLegend(legend, {frame.width() - line, area.height() - (leastDataLines + 0.5) * line},
                   hasModels ? lines.size() : legend.size(), metrics);
    const double height = boundsOf(legend).height() + 0.4 * line;
    if (place == LegendPlace::Top) {
        moveLegend(legend, {left, area.top() - 0.4 * line});
        area.setTop(area.top() + height);
    } else {
        moveLegend(legend, {left, frame.bottom() - height + 0.1 * line});
        area.setBottom(area.bottom() - height);
    }
}

void PlotLayout::layOutVertically(const Plot& plot, const PlotMarks& marks, double line) {
    y = {.largest = plot.top > 0 ? plot.top : 1};
    y.format = [isShare = plot.top == 0](double value) {
        return isShare ? QString::number(100 * value, 'g', 4) + '%' : QString::number(value, 'g', 4);
    };
    if (marks.logY) {
        constexpr double widestRange = 1e6;
        const double least = leastPositive(plot, &CurvePoint::value, y.largest / 2);
        y.smallest = std::pow(10, std::floor(std::log10(std::max(least, y.largest / widestRange))));
    }
    if (marks.yRange) {
        const auto [from, to] = holdRange(y, *marks.yRange);
        visible.setTop(from);
        visible.setBottom(to);
    }
    if (marks.logY || marks.yRange || visible.height() < 1) {
        y.ticks = y.roundTicks(visible.top(), visible.bottom(), std::min(area.height() / (1.6 * line), 12.0));
    } else {
        const int rows = area.height() > 7 * line ? 4 : 2;
        for (int row = 0; row <= rows; ++row)
            y.ticks.push_back(y.largest * row / rows);
    }
}

void PlotLayout::layOutHorizontally(const Plot& plot, const PlotMarks& marks, double line) {
    x = plot.axis;
    const bool isRescaled = x.canChangeScale() && marks.logX && *marks.logX != x.isLogarithmic();
    if (isRescaled)
        x.smallest = *marks.logX ? leastPositive(plot, &CurvePoint::x, x.largest / 2) : 0;
    if (marks.xRange) {
        const auto [from, to] = holdRange(x, *marks.xRange);
        visible.setLeft(from);
        visible.setRight(to);
    }
    const size_t all = x.ticks.size();
    std::erase_if(x.ticks,
                  [&](double tick) { return !x.liesBetween(tick, visible.left(), visible.right()); });
    const bool isWidened = x.largest > plot.axis.largest || x.lowest < plot.axis.lowest;
    if (isRescaled || isWidened || x.ticks.size() < std::min<size_t>(all, 4)) {
        // Multiples of a favourite such as 1/255 are round only while they are small.
        const bool countsFavourites =
            plot.favouriteTick > 0 && plot.axis.format(plot.axis.largest).contains('/');
        x.ticks = x.roundTicks(visible.left(), visible.right(), area.width() / (3 * line),
                               countsFavourites ? plot.favouriteTick : 1);
    }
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

std::vector<CurvePoint> PlotLayout::pointsOf(const Series& series) const {
    std::vector<CurvePoint> points = series.curve.points;
    std::ranges::sort(points, {}, [&](const CurvePoint& point) { return x.positionOf(point.x); });
    return points;
}

QPolygonF PlotLayout::lineThrough(const Series& series) const {
    QPolygonF line;
    for (const CurvePoint& point : pointsOf(series))
        line << pointOf(point.x, point.value);
    return line;
}

} // namespace jostle
