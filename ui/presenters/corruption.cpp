#include "presenters/corruption.h"

#include "experiments/common/eps_sweep.h"
#include "figures/sweep_axes.h"
#include "io/text.h"
#include "presenters/accuracy_maps.h"
#include "presenters/curves.h"
#include "presenters/kept_runs.h"
#include "results/run_names.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns the places in the request of the corruptions that the map has a row for.
std::vector<size_t> mapRowsOf(const CorruptionRequest& request) {
    std::vector<size_t> rows;
    for (size_t place = 0; place < request.corruptions.size(); ++place)
        if (request.isInOverall(request.corruption(place)))
            rows.push_back(place);
    return rows;
}

std::vector<double> mapColumnsOf(const CorruptionRequest& request) {
    const std::vector<double> levels = positiveAscending(request.levelsOf(request.leading()));
    return levels.empty() ? std::vector<double>{0} : levels;
}

std::string drawsOf(const CorruptionRequest& request) {
    const auto isRandom = [](const std::string& name) { return corruptionNamed(name).isRandom; };
    return std::ranges::any_of(request.corruptions, isRandom) ? ", one draw" : "";
}

Plot plotOfOne(const Study& study, const CorruptionRequest& request, size_t place, const Curve& curve) {
    const Corruption& corruption = request.corruption(place);
    const std::string title = corruptionTitle(corruption, request.worst);
    Plot plot = corruptionPlot(measureOf(study, request.subject), corruption, request.levelsOf(corruption));
    std::string how = corruption.isRandom ? ", one draw" : "";
    if (request.worst && corruption.isGeometric())
        how = fmt::format(" of {} points", corruption.gridPoints);
    plot.subtitle =
        qt(fmt::format("{}{} · noise off · {}", title, how, describeSamples(study, request.subject, curve)));
    plot.series = {{qt(title + " · " + shortModelName(study.request)), curve}};
    plot.notes.push_back(sliderNote());
    if (!curve.rivals.empty()) {
        plot.title.replace(measureTitle(curve.measure), "Class probabilities");
        addRivals(plot, study, qt(study.head().classes[static_cast<size_t>(curve.label)] + " ✓"));
    }
    return plot;
}

Plot leadingPlotWithPins(const Scene& scene, const Run<CorruptionKind>& run) {
    const Curve& curve = run.resultSoFar().overall;
    Plot plot = plotOfOne(scene.study, run.request, mapRowsOf(run.request).front(), curve);
    const Experiment live = liveExperiment(scene, run);
    Runs pins = pinsBeside(live, scene.pins);
    const Experiment* ownPin = takeOwnPin(live, pins);
    if (curve.rivals.empty())
        nameLiveSeries(plot, live, ownPin, pins);
    std::erase_if(pins, [&](const Experiment* pin) {
        return pin->as<CorruptionKind>()->result->overall.measure !=
               measureOf(scene.study, run.request.subject);
    });
    for (const Experiment* pin : pins)
        addSeries(plot, keptSeries(*pin, pin->as<CorruptionKind>()->result->overall, curve.samples));
    plot.axis.smallest = 0;
    colourTheRest(plot, pins);
    return plot;
}

/// Adds the cells of one curve, and then their mean if there are several.
void addMapRow(HeatMap& map, const QString& name, const Curve& curve, const std::vector<double>& levels,
               double top, int decimals) {
    const auto add = [&](double value, const QString& detail) {
        map.cells.push_back({value / top,
                             std::isnan(value) ? "" : QString::number(100 * value, 'f', decimals) + '%',
                             detail});
    };
    map.rows << name;
    double sum = 0;
    for (const double level : levels) {
        const CurvePoint* point = pointAt(curve, level);
        const QString place = QString("%1 at severity %2: ").arg(name).arg(level);
        if (point == nullptr)
            add(NAN, place + "not measured yet");
        else if (curve.measure == Curve::Measure::Probability)
            add(point->value, place + qt(percent(point->value)));
        else
            add(point->value, place + qt(fmt::format("{} ({} to {})", percent(point->value),
                                                     percent(point->band.low), percent(point->band.high))));
        sum += point == nullptr ? NAN : point->value;
    }
    if (const double mean = sum / static_cast<double>(levels.size()); levels.size() > 1)
        add(mean,
            name + ", over all severities: " + (std::isnan(mean) ? "not measured yet" : qt(percent(mean))));
}

/// The cells of a figure are narrow, so only a table has decimals.
HeatMap profileMap(const Study& study, const Run<CorruptionKind>& run, int decimals) {
    const CorruptionRequest& request = run.request;
    const CorruptionProfile& profile = run.resultSoFar();
    const Curve::Measure measure = measureOf(study, request.subject);
    HeatMap map{.title = axisTitle(measure) + " by corruption",
                .columnTitle = "Severity",
                .scale = HeatMap::Scale::Cold,
                .lowLabel = "0%",
                .scaleTitle = axisTitle(measure),
                .scaleNote = "The stronger a cell's colour, the more is lost against the clean images."};
    if (profile.isEmpty())
        return map;
    const double clean = profile.overall.points.front().value;
    const double top = std::max(clean, 0.01);
    map.subtitle =
        qt(fmt::format("Clean {} · {}{}", percent(clean),
                       describeSamples(study, request.subject, profile.overall), drawsOf(request)));
    map.highLabel = formatShare(top);
    const std::vector<double> levels = mapColumnsOf(request);
    for (const double level : levels)
        map.columns << QString::number(level);
    if (levels.size() > 1) {
        map.columns << "Mean";
        map.setsLastColumnApart = true;
    }
    const Curve none;
    for (const size_t place : mapRowsOf(request))
        addMapRow(map, qt(request.corruption(place).title),
                  place < profile.curves.size() ? profile.curves[place] : none, levels, top, decimals);
    // A mean of only some of the rows would pass for that of all.
    addMapRow(map, "Mean", profile.curves.size() == request.corruptions.size() ? profile.overall : none,
              levels, top, decimals);
    return map;
}

/// Lists every point, for a request whose corruptions have no levels in common.
Table listOfPoints(const Run<CorruptionKind>& run) {
    const CorruptionProfile& profile = *run.result;
    Table table{{"corruption", "level", std::string(nameOf(profile.overall.measure)), "low", "high"}};
    for (size_t place = 0; place < profile.curves.size(); ++place) {
        const Corruption& corruption = run.request.corruption(place);
        for (const CurvePoint& point : profile.curves[place].points)
            if (point.x > 0)
                table.push_back({corruptionTitle(corruption, run.request.worst),
                                 formatLevel(corruption.scale, point.x), percent(point.value),
                                 percent(point.band.low), percent(point.band.high)});
    }
    return table;
}

} // namespace

std::optional<CorruptionChoice> choiceOfCell(const CorruptionRequest& request, QPoint cell) {
    const std::vector<size_t> rows = mapRowsOf(request);
    const std::vector<double> levels = mapColumnsOf(request);
    if (cell.y() >= std::ssize(rows) || cell.x() >= std::ssize(levels))
        return std::nullopt;
    return CorruptionChoice{request.corruptions[rows[static_cast<size_t>(cell.y())]],
                            levels[static_cast<size_t>(cell.x())]};
}

std::optional<QPoint> cellOfChoice(const CorruptionRequest& request, const CorruptionChoice& choice) {
    const std::vector<size_t> rows = mapRowsOf(request);
    const std::vector<double> levels = mapColumnsOf(request);
    const auto row =
        std::ranges::find(rows, choice.name, [&](size_t place) { return request.corruptions[place]; });
    const auto column = std::ranges::find(levels, choice.level);
    if (row == rows.end() || column == levels.end())
        return std::nullopt;
    return QPoint(static_cast<int>(column - levels.begin()), static_cast<int>(row - rows.begin()));
}

Charts chartsOf(const Scene& scene, const Run<CorruptionKind>& run) {
    Charts charts;
    if (mapRowsOf(run.request).size() > 1)
        charts.emplace_back(profileMap(scene.study, run, 0));
    else
        charts.emplace_back(leadingPlotWithPins(scene, run));
    const std::vector<Curve>& curves = run.resultSoFar().curves;
    for (size_t place = 0; place < curves.size(); ++place)
        if (!run.request.isInOverall(run.request.corruption(place)))
            charts.emplace_back(plotOfOne(scene.study, run.request, place, curves[place]));
    return charts;
}

Summary summaryOf(const Scene& scene, const Run<CorruptionKind>& run) {
    const CorruptionRequest& request = run.request;
    const CorruptionProfile& profile = *run.result;
    if (request.corruptions.size() == 1) {
        const Plot plot = leadingPlotWithPins(scene, run);
        Summary summary = curveSummary(plot, request.axis());
        if (plot.series.size() == 1)
            summary.tableWithPins.clear();
        return summary;
    }
    const HeatMap map = profileMap(scene.study, run, 1);
    const bool isAllOnMap = mapRowsOf(request).size() == request.corruptions.size();
    return {.title = map.title,
            .subtitle = map.subtitle,
            .lines = {qt(fmt::format("Mean {} under the corruptions: {}.", nameOf(profile.overall.measure),
                                     percent(profile.mean())))},
            .roundedTable = isAllOnMap ? textsOf(map, "severity") : listOfPoints(run)};
}

} // namespace jostle
