#include "figures/sweep_axes.h"
#include "presenters/curves.h"
#include "presenters/kept_runs.h"
#include "results/run_names.h"

namespace jostle {
namespace {

Plot noisePlot(const Scene& scene, const Run<NoiseKind>& run) {
    const Study& study = scene.study;
    const NoiseCurveRequest& request = run.request;
    const Curve& curve = run.resultSoFar();
    const LevelUnit& unit = request.noise.model().unit;
    const Curve::Measure measure = measureOf(study, request.subject);
    size_t trials = request.trials;
    for (const CurvePoint& point : curve.points)
        trials = std::min(trials, point.trials.size());

    const std::string noise = request.noise.title();
    Plot plot = levelPlot(measure, request);
    plot.subtitle = qt(fmt::format("{}, {} · ε = 0 · {}", noise, describeTrials(request.noise, trials),
                                   describeSamples(study, request.subject, curve)));
    plot.series = {{qt(noise + " · " + shortModelName(study.request)), curve}};
    plot.notes.insert(plot.notes.begin(),
                      {MarkNote::Mark::Flags, "points lost",
                       "Marks along the bottom: the levels at which 1, 5 and 10 percentage points are lost"});
    plot.notes.push_back(sliderNote());
    for (const int points : reportedLosses)
        if (const auto loss = levelOfLoss(curve, unit, points / 100.0); loss && !loss->isUpperBound)
            plot.flags.emplace_back(loss->level, QString("−%1").arg(points));
    const Experiment live = liveExperiment(scene, run);
    Runs pins = pinsBeside(live, scene.pins);
    const Experiment* ownPin = takeOwnPin(live, pins);
    nameLiveSeries(plot, live, ownPin, pins);
    addRivals(plot, study, qt(study.head().name));
    for (const Experiment* pin : pins)
        if (const Curve& pinned = *pin->as<NoiseKind>()->result; pinned.measure == measure)
            addSeries(plot, keptSeries(*pin, pinned, curve.samples));
    colourTheRest(plot, pins);
    return plot;
}

} // namespace

QString describeLosses(const Run<NoiseKind>& run) {
    const LevelUnit& unit = run.request.noise.model().unit;
    QStringList parts;
    for (const int points : reportedLosses) {
        const std::optional<LossLevel> loss = levelOfLoss(*run.result, unit, points / 100.0);
        if (!loss) {
            parts << (parts.isEmpty() ? QString("no point") : QString("never %1").arg(points)) +
                         " in this range";
            break;
        }
        const std::string amount = points == 1 ? "1 point" : std::to_string(points);
        if (loss->isUpperBound)
            parts << qt(fmt::format("{} at or before {}", amount, unit.format(loss->level)));
        else
            parts << qt(fmt::format("{} at {}", amount, unit.format(roundToDigits(loss->level, 2))));
    }
    return "Loses " + parts.join(", ") + '.';
}

Charts chartsOf(const Scene& scene, const Run<NoiseKind>& run) {
    return {noisePlot(scene, run)};
}

Summary summaryOf(const Scene& scene, const Run<NoiseKind>& run) {
    Summary summary = curveSummary(noisePlot(scene, run), CurveAxis::Level);
    summary.lines = {describeLosses(run)};
    return summary;
}

} // namespace jostle
