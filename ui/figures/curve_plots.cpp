#include "figures/curve_plots.h"

#include "data/csv.h"
#include "experiments/scales.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

QString measureTitle(const Study& study, const std::optional<CurveSubject>& subject) {
    return subject ? "Probability of its class" : study.isLabelled() ? "Accuracy" : "Agreement";
}

std::string describeSamples(const Study& study, const std::optional<CurveSubject>& subject,
                            const Curve& curve) {
    if (subject)
        return study.samples.name(subject->sample);
    return counted(curve.samples, study.samples.noun()) +
           (study.isLabelled() ? "" : ", against the clean predictions");
}

} // namespace

std::string toCsv(const Table& table) {
    std::string text;
    for (const auto& row : table)
        text += formatCsvRow(row);
    return text;
}

std::string_view nameOf(Curve::Measure measure) {
    constexpr std::string_view names[] = {"accuracy", "agreement", "probability"};
    return names[static_cast<size_t>(measure)];
}

Axis epsAxis(const std::vector<double>& values, Norm norm) {
    return Axis::through(values, [norm](double eps) { return qt(formatEps(eps, norm)); });
}

Axis noiseAxis(const std::vector<double>& levels, const LevelUnit& unit) {
    Axis axis = Axis::through(levels, [&unit](double level) { return qt(unit.format(level)); });
    if (unit.kind == LevelUnit::Kind::Bits) {
        axis.smallest = unit.least;
        axis.largest = unit.most;
        axis.descending = true;
    } else if (unit.most == 1 && !unit.zeroIsOn()) {
        axis.smallest = 0;
    }
    return axis;
}

QString describeLosses(const Curve& curve, const LevelUnit& unit) {
    QStringList parts;
    for (const int points : {1, 5, 10})
        if (const auto level = levelOfLoss(curve, unit, points / 100.0))
            parts << qt(fmt::format(
                "{} at {}{}", parts.isEmpty() ? "1 point" : std::to_string(points),
                level->isUpperBound ? "or before " : "",
                unit.format(level->isUpperBound ? level->level : roundToDigits(level->level, 2))));
    if (parts.size() < 3)
        parts << QString(parts.isEmpty()     ? "no point"
                         : parts.size() == 1 ? "never 5"
                                             : "never 10") +
                     " in this range";
    return "Loses " + parts.join(", ") + '.';
}

QString describeChange(const WeightChange& change) {
    if (change.weights == 0)
        return "No weight changed.";
    return qt(fmt::format(
        "{} changed in {}; {}.", counted(change.weights, "weight"), counted(change.tensors, "tensor"),
        std::isfinite(change.snr()) ? fmt::format("signal-to-noise ratio {:.1f} dB", change.snr())
                                    : "the noise swamps them"));
}

std::string describeTrials(const NoiseChoice& noise, size_t trials) {
    return noise.model().isRandom ? counted(trials, "trial") : "not random";
}

Plot attackPlot(const Study& study, const AttackCurveRequest& request, const Curve& curve) {
    const bool linf = request.attack.norm == Norm::Linf;
    std::string attack = request.attack.title();
    for (const Setting& setting : attackNamed(request.attack.name).settings)
        if (const auto chosen = request.attack.settings.find(setting.name);
            chosen != request.attack.settings.end() && chosen->second != setting.defaultValue)
            attack += fmt::format(", {} {:g}", lowerCase(setting.title), chosen->second);
    const bool targeted = request.subject && request.subject->target;
    Plot plot{measureTitle(study, request.subject) + " vs ε",
              qt(fmt::format("{}, {} · noise off · {}", attack, targeted ? "targeted" : "untargeted",
                             describeSamples(study, request.subject, curve))),
              linf ? study.samples.areFeatures ? "ε: the largest change to a feature"
                                               : "ε: the largest change to a pixel"
                   : "ε: the length of the change (L2)",
              epsAxis(request.eps, request.attack.norm),
              linf ? 1.0 / 255 : 0,
              {{qt(attack + " · " + modelTitle(study.request.model)), curve}}};
    for (const Rival& rival : curve.rivals) {
        Series series{qt(study.head().classes[static_cast<size_t>(rival.index)]),
                      {curve.measure, curve.points},
                      Series::Style::Rival};
        for (size_t i = 0; i < curve.points.size(); ++i)
            series.curve.points[i] = {
                curve.points[i].x, rival.probabilities[i], {rival.probabilities[i], rival.probabilities[i]}};
        plot.series.push_back(series);
        plot.series.front().name = qt(study.head().classes[static_cast<size_t>(curve.label)] + " ✓");
        plot.title = "Class probabilities vs ε";
    }
    return plot;
}

Plot noisePlot(const Study& study, const NoiseCurveRequest& request, const Curve& curve) {
    const std::string noise = request.noise.title();
    const LevelUnit& unit = request.noise.model().unit;
    size_t trials = request.trials;
    for (const CurvePoint& point : curve.points)
        trials = std::min(trials, point.trials.size());
    Plot plot{measureTitle(study, request.subject) + " vs weight noise",
              qt(fmt::format("{}, {} · ε = 0 · {}", noise, describeTrials(request.noise, trials),
                             describeSamples(study, request.subject, curve))),
              qt(unit.symbol + ": " + unit.meaning),
              noiseAxis(request.levels, unit),
              0,
              {{qt(noise + " · " + modelTitle(study.request.model)), curve}}};
    for (const int points : {1, 5, 10})
        if (const auto level = levelOfLoss(curve, unit, points / 100.0); level && !level->isUpperBound)
            plot.flags.emplace_back(level->level, QString("−%1").arg(points));
    for (const Head& head : study.classifier.heads) {
        if (head.name == study.head().name || curve.isEmpty() ||
            !curve.points.front().heads.contains(head.name))
            continue;
        Series series{qt(head.name), {curve.measure}, Series::Style::Rival};
        for (const CurvePoint& point : curve.points) {
            const double value = point.heads.contains(head.name) ? point.heads.at(head.name) : 0;
            series.curve.points.push_back({point.x, value, {value, value}});
        }
        plot.series.push_back(series);
        plot.series.front().name = qt(study.head().name);
    }
    return plot;
}

void addSeries(Plot& plot, const Series& series) {
    std::vector<double> values = plot.axis.ticks;
    for (const CurvePoint& point : series.curve.points)
        values.push_back(point.x);
    if (!plot.axis.descending)
        plot.axis = Axis::through(values, plot.axis.format);
    plot.series.push_back(series);
}

Table tableOf(const std::vector<Series>& series, const std::string& xName) {
    const auto isRival = [](const Series& each) { return each.style == Series::Style::Rival; };
    const bool named = std::ssize(series) - std::ranges::count_if(series, isRival) > 1;
    const bool noisy = xName == "level";
    // Scripts find "accuracy" also where it is measured against the clean predictions.
    const bool probability = series.front().curve.measure == Curve::Measure::Probability;
    Table table{{xName, probability ? "probability" : "accuracy", "low", "high"}};
    if (noisy)
        table[0].emplace_back("std");
    table[0].emplace_back("samples");
    if (named)
        table[0].insert(table[0].begin(), "curve");
    for (const Series& each : series) {
        if (isRival(each) && !named) {
            table[0].push_back(each.name.toStdString());
            for (size_t row = 1; row < table.size(); ++row)
                table[row].push_back(fmt::format("{:.6g}", each.curve.points[row - 1].value));
            continue;
        }
        for (const CurvePoint& point : each.curve.points) {
            auto& row = table.emplace_back();
            if (named)
                row.push_back(each.name.toStdString());
            row.push_back(fmt::format("{}", point.x == barelyOn ? 0 : point.x));
            for (const double value : {point.value, point.band.low, point.band.high})
                row.push_back(fmt::format("{:.6g}", value));
            if (noisy)
                row.push_back(fmt::format("{:.6g}", point.deviation));
            row.push_back(std::to_string(each.curve.samples));
        }
    }
    return table;
}

} // namespace jostle
