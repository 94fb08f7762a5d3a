#include "presenters/worst_bits.h"

#include "io/text.h"
#include "presenters/curves.h"
#include "presenters/kept_runs.h"
#include "results/run_names.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace jostle {
namespace {

Plot worstBitsPlot(const Scene& scene, const Run<WorstBitsKind>& run) {
    const Study& study = scene.study;
    const WorstBits& result = run.resultSoFar();
    const Experiment live = liveExperiment(scene, run);
    Runs pins = pinsBeside(live, scene.pins);
    const Experiment* ownPin = takeOwnPin(live, pins);
    size_t flips = result.flips.size();
    for (const Experiment* pin : pins)
        flips = std::max(flips, pin->as<WorstBitsKind>()->result->flips.size());

    Plot plot = flipsPlot(measureOf(study, std::nullopt), flips);
    plot.subtitle = qt(fmt::format("{} · int8 weights · {}", shortModelName(study.request),
                                   describeSamples(study, {}, result.curve)));
    plot.series = {{qt(WorstBitsKind::pinTitle(run.request)), result.curve}};
    nameLiveSeries(plot, live, ownPin, pins);
    addRandomFlips(plot, run);
    for (const Experiment* pin : pins)
        plot.series.push_back(keptSeries(*pin, pin->as<WorstBitsKind>()->result->curve, result.samples));
    colourTheRest(plot, pins);
    return plot;
}

} // namespace

Plot flipsPlot(Curve::Measure measure, size_t flips) {
    constexpr size_t fewestShown = 4;
    constexpr double tickCount = 8;
    Axis axis{.largest = static_cast<double>(std::max(flips, fewestShown)), .hasWholeNumbers = true};
    axis.ticks = axis.roundTicks(0, 1, tickCount);
    return {.title = measureTitle(measure) + " vs flipped bits",
            .xTitle = "Flipped bits",
            .axis = axis,
            .yTitle = axisTitle(measure)};
}

void addRandomFlips(Plot& plot, const Run<WorstBitsKind>& run) {
    if (const Curve& random = run.resultSoFar().random; !random.isEmpty())
        plot.series.push_back({qt("Random bits, " + counted(run.request.trials, "trial")), random});
}

QString describeFall(const Run<WorstBitsKind>& run) {
    const WorstBits& result = *run.result;
    const std::string start = percent(result.curve.points.front().value);
    if (result.flips.empty())
        return qt(fmt::format("As int8, and before any flip, it is at {}.", start));
    std::string text = fmt::format("With {}, it goes from {} to {}.", counted(result.flips.size(), "flip"),
                                   start, percent(result.curve.points.back().value));
    if (!result.random.isEmpty() && result.random.points.back().x == result.curve.points.back().x)
        text += fmt::format(" As many random flips leave {}.", percent(result.random.points.back().value));
    if (result.flips.size() == run.request.most && !result.reaches(run.request.until))
        text += fmt::format(" The search stopped there, above {}.", percent(run.request.until));
    return qt(text);
}

Table flipsTable(const Study& study, const WorstBits& result) {
    Table table{{"flip", "weight", "bit", "before", "after", std::string(nameOf(result.curve.measure))}};
    for (const BitFlip& flip : result.flips) {
        const size_t count = table.size();
        table.push_back({std::to_string(count),
                         fmt::format("{}[{}]", flip.tensor, fmt::join(positionOf(study, flip), ",")),
                         std::to_string(flip.bit), fmt::format("{:.3g}", flip.before),
                         fmt::format("{:.3g}", flip.after), percent(result.curve.points[count].value)});
    }
    return table;
}

Charts chartsOf(const Scene& scene, const Run<WorstBitsKind>& run) {
    return {worstBitsPlot(scene, run)};
}

Summary summaryOf(const Scene& scene, const Run<WorstBitsKind>& run) {
    const Plot plot = worstBitsPlot(scene, run);
    return {.title = plot.title,
            .subtitle = plot.subtitle,
            .lines = {describeFall(run)},
            .roundedTable = flipsTable(scene.study, *run.result)};
}

} // namespace jostle
