#include "presenters/curves.h"

#include "figures/sweep_axes.h"
#include "io/text.h"

namespace jostle {

namespace {

MarkNote wilsonNote() {
    return {MarkNote::Mark::Band, "95% interval", "Band: the 95% Wilson interval for this many samples"};
}

} // namespace

QString measureTitle(Curve::Measure measure) {
    switch (measure) {
    case Curve::Measure::Probability:
        return "Probability of its class";
    case Curve::Measure::Success:
        return "Success";
    case Curve::Measure::Agreement:
        return "Agreement";
    case Curve::Measure::Accuracy:
        break;
    }
    return "Accuracy";
}

QString axisTitle(Curve::Measure measure) {
    return measure == Curve::Measure::Probability ? "Probability" : measureTitle(measure);
}

Plot epsPlot(Curve::Measure measure, const Norm* norm, const std::vector<double>& eps, bool areFeatures) {
    Plot plot{.title = measureTitle(measure) + " vs ε",
              .xTitle = qt("ε: " + norm->meaning(areFeatures ? "feature" : "pixel")),
              .axis = epsAxis(eps, norm),
              .favouriteTick = norm->boundsEachValue() ? 1.0 / 255 : 0,
              .yTitle = axisTitle(measure)};
    if (measure == Curve::Measure::Success)
        plot.title = "Share that reach the target vs ε";
    if (measure != Curve::Measure::Probability)
        plot.notes.push_back(wilsonNote());
    return plot;
}

Plot corruptionPlot(Curve::Measure measure, const Corruption& corruption, const std::vector<double>& levels) {
    const QString along = corruption.isGeometric() ? qt(lowerCase(corruption.title)) : "severity";
    QString xTitle = qt(corruption.scale.name);
    xTitle[0] = xTitle[0].toUpper();
    Plot plot{.title = measureTitle(measure) + " vs " + along,
              .xTitle = xTitle,
              .axis = corruptionAxis(levels, corruption.scale),
              .yTitle = axisTitle(measure)};
    if (measure != Curve::Measure::Probability)
        plot.notes.push_back(wilsonNote());
    return plot;
}

Plot levelPlot(Curve::Measure measure, const NoiseCurveRequest& request) {
    const LevelUnit& unit = request.noise.model().unit;
    Plot plot{.title = measureTitle(measure) + " vs weight noise",
              .xTitle = qt(unit.symbol + ": " + unit.meaning),
              .axis = noiseAxis(request.levels, unit),
              .yTitle = axisTitle(measure)};
    if (request.noise.distinctTrials(request.trials) > 1) {
        plot.notes.push_back(
            {MarkNote::Mark::Band, "95% interval", "Band: the 95% interval of the mean over the trials"});
        plot.notes.push_back({MarkNote::Mark::Trials, "trials",
                              "Small dots: single trials, each with its own draw of the noise"});
    }
    return plot;
}

Experiment liveExperiment(const Scene& scene, AnyRun run) {
    return {.study = scene.study.request,
            .run = std::move(run),
            .hashes = {.model = scene.study.modelHash},
            .assumptions = scene.study.assumptions};
}

MarkNote sliderNote() {
    return {MarkNote::Mark::Cursor, "slider", "Upright line: where the slider is. Click or drag to move it."};
}

std::string describeSamples(const Study& study, const std::optional<CurveSubject>& subject,
                            const Curve& curve) {
    if (subject)
        return study.samples.name(subject->sample);
    return counted(curve.samples, study.samples.noun()) +
           (study.isLabelled() ? "" : ", against the clean predictions");
}

void addRivals(Plot& plot, const Study& study, const QString& ownName) {
    for (const NamedCurve& rival : rivalsOf(study, plot.series.front().curve)) {
        plot.series.push_back({qt(rival.name), rival.curve, Series::Style::Rival});
        plot.series.front().name = ownName;
    }
}

void addSeries(Plot& plot, const Series& series) {
    std::vector<double> values = plot.axis.ticks;
    for (const CurvePoint& point : series.curve.points)
        values.push_back(point.x);
    if (!plot.axis.descending)
        plot.axis = Axis::through(values, plot.axis.format);
    plot.series.push_back(series);
}

Table tableOf(const Plot& plot, CurveAxis axis) {
    std::vector<NamedCurve> curves;
    curves.reserve(plot.series.size());
    for (const Series& series : plot.series) {
        NamedCurve& named = curves.emplace_back(
            NamedCurve{series.name.toStdString(), series.curve, series.style == Series::Style::Rival});
        // In a table, low and high are always the ends of an interval.
        for (CurvePoint& point :
             series.style == Series::Style::Floor ? std::span(named.curve.points) : std::span<CurvePoint>())
            point = shareAt(point.x, static_cast<size_t>(std::lround(point.value * named.curve.samples)),
                            named.curve.samples);
    }
    return curveTable(curves, axis);
}

Summary curveSummary(const Plot& plot, CurveAxis axis) {
    const Curve& curve = plot.series.front().curve;
    const bool isNoisy = axis == CurveAxis::Level;
    Table table{{nameOf(axis), std::string(nameOf(curve.measure)), "low", "high"}};
    if (isNoisy)
        table[0].insert(table[0].end(), {"std", "weights changed", "SNR (dB)"});
    for (const CurvePoint& point : curve.points) {
        table.push_back({plot.axis.format(point.x).toStdString(), percent(point.value),
                         percent(point.band.low), percent(point.band.high)});
        if (isNoisy) {
            const std::string snr = point.change.weights > 0 ? fmt::format("{:.1f}", point.change.snr()) : "";
            table.back().insert(table.back().end(),
                                {percent(point.deviation), std::to_string(point.change.weights), snr});
        }
    }
    return {.title = plot.title,
            .subtitle = plot.subtitle,
            .roundedTable = table,
            .tableWithPins = tableOf(plot, axis)};
}

} // namespace jostle
