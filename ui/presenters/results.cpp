#include "presenters/results.h"

#include "figures/sweep_axes.h"
#include "io/text.h"
#include "presenters/certificates.h"
#include "presenters/curves.h"
#include "presenters/training.h"
#include "presenters/transfer.h"
#include "presenters/worst_bits.h"
#include "results/run_names.h"

#include <algorithm>
#include <ranges>

namespace jostle {
namespace {

/// Returns the curves that stand for a run: none, one, or a transfer's several.
std::span<const Curve> curvesOf(const Experiment& run) {
    if (const auto* curve = run.as<CurveKind>(); curve != nullptr && curve->result)
        return {&*curve->result, 1};
    if (const auto* noise = run.as<NoiseKind>(); noise != nullptr && noise->result)
        return {&*noise->result, 1};
    if (const auto* proofs = run.as<CertifyKind>(); proofs != nullptr && proofs->result)
        return {&proofs->result->proven, 1};
    if (const auto* corruption = run.as<CorruptionKind>(); corruption != nullptr && corruption->result)
        return {&corruption->result->overall, 1};
    if (const auto* bits = run.as<WorstBitsKind>(); bits != nullptr && bits->result)
        return {&bits->result->curve, 1};
    if (const auto* transfer = run.as<TransferKind>(); transfer != nullptr && transfer->result)
        return transfer->result->curves;
    return {};
}

Runs withResults(Runs runs) {
    std::erase_if(runs, [](const Experiment* run) { return !run->hasResult(); });
    return runs;
}

size_t mostSamples(const Runs& runs) {
    size_t most = 0;
    for (const Experiment* run : runs)
        most = std::max(most, run->samples());
    return most;
}

/// Whether the worst case lies, at some point, below the intervals of all the attacks that it is made of. Any
/// other would only run along the strongest of them.
bool standsApart(const WorstCase& worst) {
    const auto isApart = [&](const CurvePoint& point) {
        return std::ranges::all_of(worst.attacks, [&](const Experiment* attack) {
            const std::vector<CurvePoint>& points = curvesOf(*attack).front().points;
            const auto own = std::ranges::find(points, point.x, &CurvePoint::x);
            return point.value < own->band.low || point.value > own->band.high;
        });
    };
    return std::ranges::any_of(worst.series.curve.points, isApart);
}

/// Names what all the runs have in common, which their legend leaves out.
QString sharedFacts(const Runs& group) {
    const Experiment& first = *group.front();
    QStringList facts;
    const auto hasFirstModel = [&](const Experiment* run) {
        return run->study.model == first.study.model && run->study.weights == first.study.weights &&
               run->study.hardware == first.study.hardware;
    };
    if (std::ranges::all_of(group, hasFirstModel) && first.as<TransferKind>() == nullptr)
        facts << qt(shortModelName(first.study));
    const Runs measured = withResults(group);
    if (!measured.empty())
        facts << qt(describeSamples(*std::ranges::max(measured, {}, &Experiment::samples)));
    return facts.join(" · ");
}

/// A plot has no legend for a lone series, so its subtitle names it.
Plot namingALoneRun(Plot plot) {
    if (plot.series.size() == 1)
        plot.subtitle.prepend(plot.series.front().name + " – ");
    return plot;
}

Plot curvesPlot(const Runs& group) {
    const Experiment& first = *group.front();
    const Runs measured = withResults(group);
    const Curve::Measure measure =
        measured.empty() ? Curve::Measure::Accuracy : curvesOf(*measured.front()).front().measure;
    const bool areRows = first.listing && first.listing->noun == "row";
    Plot plot;
    if (const auto* attack = first.as<CurveKind>())
        plot = epsPlot(measure, attack->request.attack.norm, attack->request.eps, areRows);
    else if (const auto* noise = first.as<NoiseKind>())
        plot = levelPlot(measure, noise->request);
    else if (const auto* proofs = first.as<CertifyKind>())
        plot = provenPlot(measure, proofs->request, areRows);
    else if (const auto* corruption = first.as<CorruptionKind>())
        plot = corruptionPlot(measure, corruption->request.leading(),
                              corruption->request.levelsOf(corruption->request.leading()));
    plot.subtitle = sharedFacts(group);
    if (const auto* attack = first.as<CurveKind>())
        plot.xTitle.insert(1, qt(" in " + attack->request.attack.norm->title()));
    else if (const auto* proofs = first.as<CertifyKind>())
        plot.xTitle.insert(1, qt(" in " + proofs->request.norm->title()));
    const size_t samples = mostSamples(group);
    for (const Experiment* run : measured)
        addSeries(plot, keptSeries(*run, curvesOf(*run).front(), samples));
    if (first.as<CurveKind>() != nullptr) {
        // Either every model has its worst case, or none needs one.
        const std::vector<WorstCase> worst = worstCases(measured, samples);
        if (std::ranges::any_of(worst, standsApart))
            for (const WorstCase& each : worst)
                addSeries(plot, each.series);
    }
    colourTheRest(plot, measured);
    return namingALoneRun(std::move(plot));
}

/// A lone run has room for its random flips beside it.
Plot keptFlipsPlot(const Runs& group) {
    const Runs measured = withResults(group);
    size_t flips = 0;
    for (const Experiment* run : measured)
        flips = std::max(flips, run->as<WorstBitsKind>()->result->flips.size());
    Plot plot = flipsPlot(
        measured.empty() ? Curve::Measure::Accuracy : curvesOf(*measured.front()).front().measure, flips);
    plot.subtitle = sharedFacts(group);
    for (const Experiment* run : measured)
        plot.series.push_back(keptSeries(*run, curvesOf(*run).front(), mostSamples(group)));
    if (measured.size() == 1)
        addRandomFlips(plot, *measured.front()->as<WorstBitsKind>());
    colourTheRest(plot, measured);
    return namingALoneRun(std::move(plot));
}

std::optional<double> valueAt(const Curve& curve, double x) {
    const auto point = std::ranges::find(curve.points, x, &CurvePoint::x);
    return point == curve.points.end() ? std::nullopt : std::optional(point->value);
}

std::string lastStageNumbers(const Run<TrainingKind>& run) {
    const TrainingResult& result = *run.result;
    std::vector<std::string> numbers;
    for (size_t head = 0; head < result.heads.size(); ++head) {
        const HeadResult& scored = result.stages.back().heads[head];
        if (scored.samples == 0)
            continue;
        const double accuracy = scored.value("accuracy");
        const std::string number =
            std::isnan(accuracy) ? fmt::format("loss {:.3g}", scored.value("loss")) : percent(accuracy);
        numbers.push_back(result.heads.size() > 1 ? result.heads[head] + ' ' + number : number);
    }
    if (result.privacy)
        numbers.push_back(fmt::format("ε = {:.3g}", result.privacy->epsilons.back()));
    return fmt::format("{} after {} {}", join(numbers, " · "),
                       run.request.settings.federated ? "round" : "epoch", result.stages.size() - 1);
}

/// A training has the columns that its own command writes.
Table numbersOf(const Experiment& run) {
    const auto* training = run.as<TrainingKind>();
    if (training == nullptr || !training->result)
        return run.pinTable();
    const Stage& start = training->result->stages.front();
    std::vector<std::string> values{"loss"};
    for (const HeadResult& head : start.heads)
        for (const auto& [name, value] : head.values)
            if (std::ranges::count(values, name) == 0)
                values.push_back(name);
    return stagesTable(*training->result, training->request.settings.federated, values,
                       !start.baseline.empty());
}

std::string transferNumbers(const Run<TransferKind>& run, double point) {
    std::vector<std::string> numbers;
    for (size_t model = 0; model < run.request.models.size(); ++model)
        if (const std::optional<double> value = valueAt(run.result->curves[model], point))
            numbers.push_back(run.request.models[model].name + ' ' + percent(*value));
    return fmt::format("{} at {}", join(numbers, " · "), run.request.attack.norm->format(point));
}

} // namespace

std::vector<Runs> groupsOf(std::span<const Experiment> kept) {
    std::vector<Runs> groups;
    for (const Experiment& run : kept) {
        if (run.pin.empty() || (run.listing && run.listing->look.isHidden))
            continue;
        const auto fits = [&](const Runs& group) {
            // A run that is waiting doesn't know yet what it will measure, so it can't vouch for the group.
            const auto measured = std::ranges::find_if(group, &Experiment::hasResult);
            return shareAPlot(measured == group.end() ? *group.front() : **measured, run);
        };
        if (const auto group = std::ranges::find_if(groups, fits); group != groups.end())
            group->push_back(&run);
        else
            groups.push_back({&run});
    }
    return groups;
}

std::optional<double> usualPointOf(const Runs& group) {
    std::map<double, std::vector<double>> values;
    size_t curves = 0;
    for (const Experiment* run : group) {
        for (const Curve& curve : curvesOf(*run)) {
            ++curves;
            for (const CurvePoint& point : curve.points)
                values[point.x].push_back(point.value);
        }
    }
    // Only the points that most of the curves have can compare them.
    size_t most = 0;
    for (const auto& [x, atPoint] : values)
        most = x == 0 ? most : std::max(most, std::min(atPoint.size(), curves));
    std::map<double, double> means;
    for (const auto& [x, atPoint] : values)
        if (atPoint.size() >= most)
            means[x] = spreadOf(atPoint).mean;
    if (means.empty())
        return std::nullopt;
    const auto [worst, best] = std::ranges::minmax(means | std::views::values);
    if (means.size() > 1)
        means.erase(0);
    const auto fromHalfway = [halfway = (worst + best) / 2](const auto& mean) {
        return std::abs(mean.second - halfway);
    };
    return std::ranges::min_element(means, {}, fromHalfway)->first;
}

bool hasPoint(const Runs& group, double point) {
    const auto isOnCurve = [point](const Curve& curve) { return valueAt(curve, point).has_value(); };
    return std::ranges::any_of(
        group, [&](const Experiment* run) { return std::ranges::any_of(curvesOf(*run), isOnCurve); });
}

Assumptions assumptionsOfAll(const Runs& runs) {
    Assumptions all;
    for (const Experiment* run : runs)
        for (const Assumption& each : run->assumptions)
            if (std::ranges::count(all, each) == 0)
                all.push_back(each);
    return all;
}

std::vector<NamedChart> resultCharts(const Runs& group, std::optional<double> point) {
    const Experiment& first = *group.front();
    if (first.as<TrainingKind>() != nullptr) {
        std::vector<NamedChart> charts;
        for (Plot& plot : keptTrainingPlots(withResults(group))) {
            plot.subtitle.prepend(sharedFacts(group));
            charts.push_back({"compare-training", namingALoneRun(std::move(plot))});
        }
        return charts;
    }
    if (first.as<TransferKind>() != nullptr) {
        Plot plot = transferPlot(group);
        plot.subtitle += " · " + sharedFacts(group);
        HeatMap map = transferMap(group, point.value_or(0));
        map.subtitle += " · " + sharedFacts(group);
        return {{"compare-transfer", std::move(plot)}, {"compare-transfer-map", std::move(map)}};
    }
    if (first.as<WorstBitsKind>() != nullptr)
        return {{"compare-bits", keptFlipsPlot(group)}};
    if (first.as<CertifyKind>() != nullptr)
        return {{"compare-certify", curvesPlot(group)}};
    if (first.as<CorruptionKind>() != nullptr)
        return {{"compare-corruption", curvesPlot(group)}};
    return {{first.as<NoiseKind>() != nullptr ? "compare-noise" : "compare", curvesPlot(group)}};
}

NamedChart mainChartOf(const Runs& group) {
    const std::vector<NamedChart> charts = resultCharts(group, usualPointOf(group));
    if (group.front()->as<TrainingKind>() == nullptr)
        return charts.front();
    Panels panels;
    for (const NamedChart& each : charts)
        panels.plots.push_back(std::get<Plot>(each.chart));
    return {"compare-training", panels};
}

CurveAxis axisOf(const Experiment& run) {
    if (run.as<WorstBitsKind>() != nullptr)
        return CurveAxis::Flips;
    if (const auto* corruption = run.as<CorruptionKind>())
        return corruption->request.axis();
    return run.as<NoiseKind>() != nullptr ? CurveAxis::Level : CurveAxis::Eps;
}

std::string formatPoint(const Experiment& run, double point) {
    if (run.as<WorstBitsKind>() != nullptr)
        return counted(static_cast<size_t>(point), "flip");
    if (const auto* proofs = run.as<CertifyKind>())
        return proofs->request.norm->format(point);
    if (const auto* corruption = run.as<CorruptionKind>())
        return formatLevel(corruption->request.leading().scale, point);
    if (const auto* noise = run.as<NoiseKind>())
        return noise->request.noise.model().unit.format(point);
    if (const auto* transfer = run.as<TransferKind>())
        return transfer->request.attack.norm->format(point);
    return run.as<CurveKind>()->request.attack.norm->format(point);
}

QString mainNumbersOf(const Experiment& run, std::optional<double> point) {
    if (!run.hasResult())
        return {};
    if (const auto* training = run.as<TrainingKind>())
        return qt(lastStageNumbers(*training));
    const Curve& curve = curvesOf(run).front();
    if (!point || !valueAt(curve, *point))
        point = usualPointOf({&run});
    if (const auto* transfer = run.as<TransferKind>())
        return qt(transferNumbers(*transfer, point.value()));
    std::vector<std::string> numbers;
    if (const std::optional<double> clean = valueAt(curve, 0))
        numbers.push_back(percent(*clean) + " clean");
    if (point != 0)
        numbers.push_back(fmt::format("{} at {}", percent(valueAt(curve, point.value()).value()),
                                      formatPoint(run, *point)));
    const std::string measure =
        curve.measure == Curve::Measure::Accuracy ? "" : fmt::format(" ({})", nameOf(curve.measure));
    return qt(join(numbers, " · ") + measure);
}

Table resultsTable(const Runs& runs) {
    Table all{{"run", "state"}};
    for (const Experiment* run : runs)
        appendTable(all, {run->pin, describeState(*run).toLower().toStdString()}, numbersOf(*run));
    return all;
}

Table roundedResults(const Runs& group) {
    const Runs measured = withResults(group);
    if (group.front()->as<TrainingKind>() != nullptr) {
        Table table{{"run", "state", "result"}};
        for (const Experiment* run : measured)
            table.push_back(
                {run->pin, describeState(*run).toStdString(), mainNumbersOf(*run, {}).toStdString()});
        return table;
    }
    Plot plot = std::get<Plot>(resultCharts(group, {}).front().chart);
    // Unlike a plot, a table always has room for the worst cases.
    std::erase_if(plot.series, [](const Series& series) { return series.style == Series::Style::WorstCase; });
    if (group.front()->as<CurveKind>() != nullptr)
        for (const WorstCase& worst : worstCases(measured, mostSamples(group)))
            plot.series.push_back(worst.series);
    std::vector<double> points;
    for (const Series& series : plot.series)
        for (const CurvePoint& point : series.curve.points)
            if (std::ranges::count(points, point.x) == 0)
                points.push_back(point.x);
    Table table{{nameOf(axisOf(*group.front()))}};
    for (const double point : points)
        table[0].push_back(formatPoint(*group.front(), point));
    for (const Series& series : plot.series) {
        table.push_back({series.name.toStdString()});
        for (const double point : points) {
            const std::optional<double> value = valueAt(series.curve, point);
            table.back().push_back(value ? percent(*value) : "");
        }
    }
    return table;
}

std::string describeDifference(const PairedDifference& difference) {
    return fmt::format("{:+.1f} ({:.1f} to {:.1f})", 100 * difference.difference(),
                       100 * difference.interval.low, 100 * difference.interval.high);
}

std::string placeOfDifference(const Experiment& run, const PairedDifference& difference) {
    if (run.as<TrainingKind>() == nullptr)
        return formatPoint(run, difference.x);
    if (difference.x == difference.secondStage)
        return difference.head;
    return fmt::format("{}, after {} and {}", difference.head, difference.x, difference.secondStage);
}

} // namespace jostle
