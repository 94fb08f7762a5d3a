
#include "experiments/common/result_json.h"
#include "io/text.h"
#include "presenters/certificates.h"
#include "presenters/curves.h"
#include "presenters/kept_runs.h"
#include "results/run_names.h"

namespace jostle {
namespace {

Plot attackPlot(const Study& study, const AttackCurveRequest& request, const Curve& curve) {
    const std::string attack = request.attack.description() + describeTarget(study, request.target);
    const bool isTargeted = request.target || (request.subject && request.subject->target);
    Plot plot =
        epsPlot(measureOf(study, request), request.attack.norm, request.eps, study.samples.areFeatures);
    plot.subtitle = qt(fmt::format("{}, {} · noise off · {}", attack, isTargeted ? "targeted" : "untargeted",
                                   describeSamples(study, request.subject, curve)));
    plot.series = {{qt(attack + " · " + shortModelName(study.request)), curve}};
    plot.notes.push_back(sliderNote());
    if (!curve.rivals.empty()) {
        plot.title = "Class probabilities vs ε";
        addRivals(plot, study, qt(study.head().classes[static_cast<size_t>(curve.label)] + " ✓"));
    }
    return plot;
}

Plot attackPlotWithPins(const Scene& scene, const Run<CurveKind>& run) {
    const Curve& curve = run.resultSoFar();
    Plot plot = attackPlot(scene.study, run.request, curve);
    const Experiment live = liveExperiment(scene, run);
    Runs pins = pinsBeside(live, scene.pins);
    const Experiment* ownPin = takeOwnPin(live, pins);
    if (curve.rivals.empty())
        nameLiveSeries(plot, live, ownPin, pins);
    std::erase_if(pins, [&](const Experiment* pin) {
        return pin->as<CurveKind>()->result->measure != measureOf(scene.study, run.request);
    });
    for (const Experiment* pin : pins)
        addSeries(plot, keptSeries(*pin, *pin->as<CurveKind>()->result, curve.samples));
    if (scene.proofs != nullptr && isFloorOf(scene.proofs->request, run.request))
        addFloor(plot, *scene.proofs);
    colourTheRest(plot, pins);
    pins.insert(pins.begin(), &live);
    for (const WorstCase& worst : worstCases(pins, curve.samples))
        addSeries(plot, worst.series);
    return plot;
}

} // namespace

Plot attacksPlot(const Study& study, const std::vector<Run<CurveKind>>& runs) {
    std::vector<Curve> curves;
    curves.reserve(runs.size());
    for (const Run<CurveKind>& run : runs)
        curves.push_back(*run.result);
    const Curve worst = worstCase(curves);
    Plot plot = attackPlot(study, runs.front().request, worst);
    plot.series.front().name = "Worst case";
    plot.series.front().style = Series::Style::WorstCase;
    plot.subtitle = qt(fmt::format("{} · noise off · {}", counted(runs.size(), "attack"),
                                   counted(worst.samples, study.samples.noun())));
    for (const Run<CurveKind>& run : runs)
        addSeries(plot, {qt(run.request.attack.description()), *run.result});
    return plot;
}

QStringList describeMedian(const Run<CurveKind>& run) {
    const std::optional<double> median = medianDistance(run.request.attack, *run.result);
    if (!median)
        return {};
    return {qt(fmt::format("{}: the median distance to a wrong answer is {:.4g}.", run.request.attack.title(),
                           *median))};
}

Charts chartsOf(const Scene& scene, const Run<CurveKind>& run) {
    return {attackPlotWithPins(scene, run)};
}

Summary summaryOf(const Scene& scene, const Run<CurveKind>& run) {
    Summary summary = curveSummary(attackPlotWithPins(scene, run), CurveAxis::Eps);
    summary.lines = describeMedian(run);
    return summary;
}

} // namespace jostle
