#include "figures/sweep_axes.h"
#include "presenters/curves.h"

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
    Plot plot{.title = measureTitle(measure) + " vs weight noise",
              .subtitle = qt(fmt::format("{}, {} · ε = 0 · {}", noise, describeTrials(request.noise, trials),
                                         describeSamples(study, request.subject, curve))),
              .xTitle = qt(unit.symbol + ": " + unit.meaning),
              .axis = noiseAxis(request.levels, unit),
              .series = {{qt(noise + " · " + modelTitle(study.request)), curve}},
              .yTitle = axisTitle(measure)};
    plot.notes.push_back(
        {MarkNote::Mark::Flags, "points lost",
         "Marks along the bottom: the levels at which 1, 5 and 10 percentage points are lost"});
    if (request.noise.distinctTrials(request.trials) > 1) {
        plot.notes.push_back(
            {MarkNote::Mark::Band, "95% interval", "Band: the 95% interval of the mean over the trials"});
        plot.notes.push_back({MarkNote::Mark::Trials, "trials",
                              "Small dots: single trials, each with its own draw of the noise"});
    }
    plot.notes.push_back(sliderNote());
    for (const int points : reportedLosses)
        if (const auto loss = levelOfLoss(curve, unit, points / 100.0); loss && !loss->isUpperBound)
            plot.flags.emplace_back(loss->level, QString("−%1").arg(points));
    addRivals(plot, study, qt(study.head().name));

    for (const Experiment& pin : scene.pins) {
        const Run<NoiseKind>* pinned = pin.as<NoiseKind>();
        if (pinned != nullptr && pinned->request.noise.model().unit.kind == unit.kind &&
            pinned->result->measure == measure)
            addSeries(plot, {.name = qt(pin.pin), .curve = *pinned->result, .guesses = guessesOfPin(pin)});
    }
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
