#include "figures/sweep_axes.h"
#include "io/text.h"
#include "presenters/curves.h"

namespace jostle {
namespace {

/// Adds the settings that are not at their defaults to the attack's title.
std::string describeAttack(const AttackChoice& attack) {
    std::string text = attack.title();
    for (const Setting& setting : attackNamed(attack.name).settings)
        if (const double value = valueOf(setting, attack.settings); value != setting.defaultValue)
            text += fmt::format(", {} {:g}", lowerCase(setting.title), value);
    return text;
}

Plot attackPlot(const Study& study, const AttackCurveRequest& request, const Curve& curve) {
    const Norm* norm = request.attack.norm;
    const std::string attack = describeAttack(request.attack);
    const bool isTargeted = request.subject && request.subject->target;
    Plot plot{.title = measureTitle(measureOf(study, request.subject)) + " vs ε",
              .subtitle =
                  qt(fmt::format("{}, {} · noise off · {}", attack, isTargeted ? "targeted" : "untargeted",
                                 describeSamples(study, request.subject, curve))),
              .xTitle = qt("ε: " + norm->meaning(study.samples.areFeatures ? "feature" : "pixel")),
              .axis = epsAxis(request.eps, norm),
              .favouriteTick = norm->boundsEachValue() ? 1.0 / 255 : 0,
              .series = {{qt(attack + " · " + modelTitle(study.request)), curve}},
              .yTitle = axisTitle(measureOf(study, request.subject))};
    if (measureOf(study, request.subject) != Curve::Measure::Probability)
        plot.notes.push_back(
            {MarkNote::Mark::Band, "95% interval", "Band: the 95% Wilson interval for this many samples"});
    plot.notes.push_back(sliderNote());
    if (!curve.rivals.empty()) {
        plot.title = "Class probabilities vs ε";
        addRivals(plot, study, qt(study.head().classes[static_cast<size_t>(curve.label)] + " ✓"));
    }
    return plot;
}

/// Whether both curves know, for the same samples of the same model, where another attack breaks them.
bool attacksSameSamples(const Study& study, const Run<CurveKind>& run, const Experiment& pin) {
    const Run<CurveKind>& pinned = *pin.as<CurveKind>();
    const std::vector<double>& breaking = run.resultSoFar().breaking;
    const bool isSameStudy = pin.study == study.request && pin.hashes.model == study.modelHash;
    const bool isSameGoal = pinned.request.attack.allHeads == run.request.attack.allHeads;
    return isSameStudy && isSameGoal && pinned.request != run.request && !breaking.empty() &&
           pinned.result->breaking.size() == breaking.size();
}

Plot attackPlotWithPins(const Scene& scene, const Run<CurveKind>& run) {
    Plot plot = attackPlot(scene.study, run.request, run.resultSoFar());
    std::vector<Curve> onSameSamples{run.resultSoFar()};
    for (const Experiment& pin : scene.pins) {
        const Run<CurveKind>* pinned = pin.as<CurveKind>();
        if (pinned == nullptr || pinned->request.attack.norm != run.request.attack.norm ||
            pinned->result->measure != measureOf(scene.study, run.request.subject))
            continue;
        addSeries(plot, {.name = qt(pin.pin), .curve = *pinned->result, .guesses = guessesOfPin(pin)});
        if (attacksSameSamples(scene.study, run, pin))
            onSameSamples.push_back(*pinned->result);
    }
    if (onSameSamples.size() > 1)
        addSeries(plot, {"Worst case", worstCase(onSameSamples), Series::Style::WorstCase});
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
        addSeries(plot, {qt(run.request.attack.title()), *run.result});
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
