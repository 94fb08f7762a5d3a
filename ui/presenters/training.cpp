#include "presenters/training.h"

#include "io/text.h"
#include "presenters/accuracy_maps.h"
#include "presenters/results.h"

#include <numeric>

namespace jostle {
namespace {

Axis stageAxis(double length) {
    Axis axis{.largest = std::max(length, 1.0),
              .format = [](double value) { return QString::number(qRound64(value)); },
              .hasWholeNumbers = true};
    double step = 1;
    for (int turn = 0; axis.largest / step > 10; ++turn)
        step *= turn % 3 == 1 ? 2.5 : 2;
    for (int index = 0; index * step <= axis.largest; ++index)
        axis.ticks.push_back(index * step);
    return axis;
}

/// Returns a round number that four grid lines divide well.
double roundedTop(double largest) {
    const double unit = std::pow(10, std::floor(std::log10(std::max(largest, 1e-9))));
    for (const double factor : {1.0, 1.2, 1.6, 2.0, 2.4, 3.2, 4.0, 6.0, 8.0})
        if (factor * unit >= largest)
            return factor * unit;
    return 10 * unit;
}

Curve curveThrough(size_t stages, const std::function<double(size_t)>& valueAt) {
    Curve curve;
    for (size_t stage = 0; stage < stages; ++stage)
        if (const double value = valueAt(stage); std::isfinite(value))
            curve.points.push_back({static_cast<double>(stage), value, {value, value}});
    return curve;
}

Curve trainingCurve(const std::vector<Stage>& stages, size_t head, const std::string& value) {
    Curve curve =
        curveThrough(stages.size(), [&](size_t stage) { return stages[stage].heads[head].value(value); });
    for (CurvePoint& point : curve.points)
        if (const auto& spread = stages[static_cast<size_t>(point.x)].spread;
            !spread.empty() && spread[head].contains(value) && std::isfinite(spread[head].at(value).high))
            point.band = spread[head].at(value);
    return curve;
}

void addRun(Plot& plot, const Series& series) {
    plot.series.push_back(series);
    const double last = series.curve.isEmpty() ? 0 : series.curve.points.back().x;
    if (const double end = series.endMark.value_or(last); end > plot.axis.largest)
        plot.axis = stageAxis(end);
}

Plot stagePlot(const std::string& head, const std::string& value, bool federated, bool hasSpread,
               size_t length) {
    Plot plot{.title = qt(head) + ": " + titleOfValue(value),
              .xTitle = federated ? "Round" : "Epoch",
              .axis = stageAxis(static_cast<double>(length)),
              .yTitle = titleOfValue(value)};
    if (hasSpread)
        plot.notes.push_back({MarkNote::Mark::Band, "clients",
                              "Band: from the worst client to the best, each on its own samples"});
    return plot;
}

/// Values that are no shares have an axis that grows with the curves, but not with one that runs away.
void fitTop(Plot& plot, const std::string& value) {
    if (value != "loss" && value != "mae")
        return;
    constexpr double usualCeiling = 20;
    double ceiling = usualCeiling;
    for (const Series& series : plot.series)
        if (!series.curve.isEmpty() && series.curve.points.front().x == 0)
            ceiling = std::max(ceiling, 10 * series.curve.points.front().value);
    std::optional<double> largest;
    bool isCut = false;
    for (const Series& series : plot.series) {
        for (const CurvePoint& point : series.curve.points) {
            if (point.value > ceiling)
                isCut = true;
            else
                largest = std::max(largest.value_or(0), point.value);
        }
    }
    plot.top = roundedTop(largest.value_or(1));
    if (isCut)
        plot.subtitle += QString(" · cut off at %1").arg(plot.top);
}

/// Returns where the cross of a run that diverged stands.
std::optional<double> endMarkOf(const TrainingRun& run) {
    return run.divergence.empty() ? std::nullopt : std::optional(static_cast<double>(run.stages.size()));
}

/// Adds each of the kept runs that has a head of that name.
void addKeptRuns(Plot& plot, const Runs& runs, const std::string& head, const std::string& value,
                 size_t usualSamples) {
    for (const Experiment* run : runs) {
        const TrainingResult& result = *run->as<TrainingKind>()->result;
        const auto same = std::ranges::find(result.heads, head);
        if (same == result.heads.end())
            continue;
        const auto place = static_cast<size_t>(same - result.heads.begin());
        Series series = keptSeries(*run, trainingCurve(result.stages, place, value), usualSamples);
        series.endMark = endMarkOf(result);
        addRun(plot, series);
    }
}

Curve privacyCurve(const PrivacySpent& spent) {
    return curveThrough(spent.epsilons.size(), [&](size_t round) { return spent.epsilons[round]; });
}

Plot privacyPlotOf(const std::vector<Series>& runs, size_t rounds) {
    Plot plot{.title = "Privacy spent",
              .xTitle = "Round",
              .axis = stageAxis(static_cast<double>(rounds)),
              .yTitle = "ε"};
    double largest = 0;
    for (const Series& series : runs) {
        addRun(plot, series);
        if (!series.curve.isEmpty())
            largest = std::max(largest, series.curve.points.back().value);
    }
    plot.top = roundedTop(largest > 0 ? largest : 1);
    return plot;
}

/// The figure has a row for each head, with its default metric and its loss.
Panels trainingPanels(const TrainingJob& job, const TrainingRun& run, std::span<const Experiment> pins) {
    std::vector<Plot> plots;
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        if (run.stages.front().heads[head].samples == 0)
            continue;
        plots.push_back(trainingPlot(job, run, head, plottedValues(job.context.tasks[head]).front(), pins));
        plots.push_back(trainingPlot(job, run, head, "loss", pins));
    }
    if (job.privacy)
        plots.push_back(privacyPlot(job, run));
    return {plots, guessesOf(job)};
}

/// The first two columns hold the stage and the head, which stay as they are.
Table roundedTable(Table table) {
    for (auto& row : table)
        for (std::string& cell : std::span(row).subspan(2))
            if (const auto number = parseDecimal(cell))
                cell = fmt::format(fmt::runtime(std::abs(*number) < 1e6 ? "{:.4f}" : "{:.3e}"), *number);
    return table;
}

} // namespace

Experiment shownExperiment(const TrainingJob& job, const TrainingRun& run) {
    Experiment shown{.study = job.study().request,
                     .run = Run<TrainingKind>{{job.data->testPath, job.request}},
                     .hashes = {.model = job.study().modelHash}};
    if (!run.isEmpty())
        shown.as<TrainingKind>()->result = resultOf(job, run);
    return shown.lightened();
}

QString titleOfValue(std::string_view value) {
    for (int metric = 0; metric <= static_cast<int>(Metric::LabelAccuracy); ++metric)
        if (nameOf(static_cast<Metric>(metric)) == value)
            return qt(titleOf(static_cast<Metric>(metric)));
    return "Loss";
}

Plot trainingPlot(const TrainingJob& job, const TrainingRun& run, size_t head, const std::string& value,
                  std::span<const Experiment> pins) {
    const bool federated = job.request.federated;
    const std::vector<Stage>& stages = run.stages;
    const std::string scored =
        counted(job.scoredSet().samples.size(),
                fmt::format("{} {}", job.data->test ? "test" : "training", job.study().samples.noun()));
    const std::string& headName = job.context.tasks[head].head.name;
    Plot plot = stagePlot(headName, value, federated, federated && !job.privacy, job.length());
    plot.subtitle = qt(scored);
    plot.notes.push_back(
        {MarkNote::Mark::Cursor, "cursor",
         qt(fmt::format("Upright line: the last {}, or the one that you picked", job.stageNoun()))});
    const Experiment live = shownExperiment(job, run);
    Runs others = pinsBeside(live, pins);
    const Experiment* ownPin = takeOwnPin(live, others);
    addRun(plot,
           {.name = qt(job.title()), .curve = trainingCurve(stages, head, value), .endMark = endMarkOf(run)});
    nameLiveSeries(plot, live, ownPin, others);
    if (ownPin == nullptr && !run.divergence.empty())
        plot.series.front().name += " (diverged)";
    if (federated && job.federation.baseline)
        addRun(plot, {"Centralised", curveThrough(stages.size(), [&](size_t stage) {
                          return stages[stage].baseline.empty() ? NAN
                                                                : stages[stage].baseline[head].value(value);
                      })});
    // Only some panels have the training loss, so it is added once all the others have their colours.
    const size_t ownSeries = plot.series.size();
    addKeptRuns(plot, others, headName, value,
                live.hasResult() ? live.samples() : job.scoredSet().samples.size());
    colourTheRest(plot, others);
    if (value == "loss" && job.context.tasks[head].weight > 0 && !job.privacy) {
        const auto lossAt = [&](size_t stage) {
            return stages[stage].trainingLosses.empty() ? NAN : stages[stage].trainingLosses[head];
        };
        const Series& own = plot.series.front();
        const Series whileTraining{.name = "While training",
                                   .curve = curveThrough(stages.size(), lossAt),
                                   .colour = own.colour,
                                   .line = own.line.value_or(0) + 2};
        plot.series.insert(plot.series.begin() + static_cast<ptrdiff_t>(ownSeries), whileTraining);
    }
    fitTop(plot, value);
    return plot;
}

Plot privacyPlot(const TrainingJob& job, const TrainingRun& run) {
    const Series own{.name = qt(job.title()), .curve = run.privacy ? privacyCurve(*run.privacy) : Curve()};
    Plot plot = privacyPlotOf({own}, job.length());
    plot.subtitle = qt(fmt::format("For each client, at δ = {:g} · noise {:g}",
                                   job.federation.values.at("dp-delta"), job.privacy.value().noise()));
    return plot;
}

std::vector<Plot> keptTrainingPlots(const Runs& runs) {
    std::vector<std::string> heads;
    size_t samples = 0;
    for (const Experiment* run : runs) {
        const TrainingResult& result = *run->as<TrainingKind>()->result;
        samples = std::max(samples, run->samples());
        for (size_t head = 0; head < result.heads.size(); ++head)
            if (result.stages.front().heads[head].samples > 0 &&
                std::ranges::count(heads, result.heads[head]) == 0)
                heads.push_back(result.heads[head]);
    }
    const auto isFederated = [](const Experiment* run) {
        return run->as<TrainingKind>()->request.settings.federated;
    };
    const auto federations = std::ranges::count_if(runs, isFederated);
    const bool hasSpread = std::ranges::any_of(runs, [&](const Experiment* run) {
        return isFederated(run) && !run->as<TrainingKind>()->result->privacy;
    });
    std::vector<Plot> plots;
    for (const std::string& head : heads) {
        for (const std::string value : {"accuracy", "loss"}) {
            Plot plot = stagePlot(head, value, federations > 0, hasSpread, 1);
            if (federations > 0 && federations < std::ssize(runs))
                plot.xTitle = "Round or epoch";
            addKeptRuns(plot, runs, head, value, samples);
            colourTheRest(plot, runs);
            fitTop(plot, value);
            // A regression has no accuracy.
            if (!plot.series.front().curve.isEmpty())
                plots.push_back(std::move(plot));
        }
    }
    std::vector<Series> spent;
    for (const Experiment* run : runs) {
        if (const std::optional<PrivacySpent>& privacy = run->as<TrainingKind>()->result->privacy) {
            spent.push_back(keptSeries(*run, privacyCurve(*privacy), run->samples()));
            spent.back().name += qt(fmt::format(", δ = {:g}", privacy->delta));
        }
    }
    if (!spent.empty())
        plots.push_back(privacyPlotOf(spent, 1));
    return plots;
}

HeatMap labelMixMap(const TrainingJob& job, size_t head) {
    constexpr size_t mostShown = 100;
    const LabelMix mix = job.labelMix(head);
    const std::vector<bool> faulty = job.federation.faultyClients(job.clients.size());
    const size_t clients = std::min(job.clients.size(), mostShown);
    std::vector<size_t> classes;
    for (size_t index = 0; index < mix.classes.size() && classes.size() < mostShown; ++index)
        if (std::ranges::any_of(mix.counts, [&](const auto& counts) { return counts[index] > 0; }))
            classes.push_back(index);
    const std::string_view noun = job.study().samples.noun();
    HeatMap map{.title = "Label mix: " + qt(job.context.tasks[head].head.name),
                .subtitle = qt(counted(job.samples.size(), fmt::format("training {}", noun))),
                .rowTitle = job.request.federated ? "Client" : "Set",
                .columnTitle = "Label",
                .scale = HeatMap::Scale::Tint,
                .lowLabel = "0",
                .scaleTitle = "Count",
                .scaleNote =
                    "Each cell counts the samples with one label. The rows of faulty clients are orange."};
    if (job.request.federated)
        map.subtitle += qt(fmt::format(
            " · {}{}", clients < job.clients.size() ? fmt::format("the first {} of ", clients) : "",
            counted(job.clients.size(), "client")));
    size_t most = 1;
    for (const size_t index : classes) {
        map.columns << qt(mix.classes[index]);
        for (size_t client = 0; client < clients; ++client)
            most = std::max(most, mix.counts[client][index]);
    }
    map.highLabel = QString::number(most);
    for (size_t client = 0; client < clients; ++client) {
        const bool isFaulty = job.request.federated && faulty[client];
        map.rows << qt(job.clients[client].name + (isFaulty ? " (faulty)" : ""));
        for (const size_t index : classes) {
            const size_t count = mix.counts[client][index];
            map.cells.push_back(
                {count == 0 ? NAN : static_cast<double>(count) / static_cast<double>(most),
                 count == 0 ? QString() : QString::number(count),
                 map.rows.back() + qt(fmt::format(", {}: {} of {}", mix.classes[index], count,
                                                  counted(job.clients[client].samples.size(), noun))),
                 !isFaulty});
        }
    }
    return map;
}

HeatMap trainingConfusionMap(const TrainingJob& job, const TrainingRun& run, size_t head) {
    const Head& described = job.context.tasks[head].head;
    HeatMap map{
        .title = qt(described.name) + ": Confusion", .rowTitle = "True class", .columnTitle = "Prediction"};
    addConfusionScale(map);
    const size_t side = described.classCount();
    if (run.isEmpty() || run.stages.back().heads[head].confusion.size() != side * side)
        return map;
    map.subtitle = qt(fmt::format("After {} {}", job.stageNoun(), run.stages.size() - 1));
    for (size_t index = 0; index < side; ++index)
        map.rows << qt(described.classes[index]);
    map.columns = map.rows;
    for (size_t row = 0; row < side; ++row) {
        const auto counts = std::span(run.stages.back().heads[head].confusion).subspan(row * side, side);
        const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
        for (size_t column = 0; column < side; ++column)
            map.cells.push_back(
                {counts[column] == 0 ? NAN : static_cast<double>(counts[column]) / total,
                 counts[column] == 0 ? QString() : QString::number(counts[column]),
                 qt(fmt::format("{} → {}: {}", described.classes[row], described.classes[column],
                                counted(counts[column], job.study().samples.noun()))),
                 row == column});
    }
    return map;
}

Charts chartsOf(const Scene& scene, const Run<TrainingKind>& run) {
    const TrainingJob& job = *run.request.job;
    Charts charts;
    // A federation of no rounds is a way to look at the split alone.
    if (job.length() > 0)
        charts.emplace_back(trainingPanels(job, *run.result, scene.pins));
    if (job.request.federated)
        charts.emplace_back(labelMixMap(job, job.study().headIndex));
    return charts;
}

Summary summaryOf(const Scene& scene, const Run<TrainingKind>& run) {
    const TrainingJob& job = *run.request.job;
    const TrainingResult& result = *run.result;
    Summary summary{.title = qt(TrainingKind::pinTitle(run.request)),
                    .subtitle =
                        qt(fmt::format("{} on {}: {}", modelTitle(job.study().request),
                                       counted(job.samples.size(), job.study().samples.noun()), job.title())),
                    .roundedTable = roundedTable(TrainingKind::table(scene.study, run.request, result))};
    Experiment live = shownExperiment(job, result);
    Runs runs = pinsBeside(live, scene.pins);
    takeOwnPin(live, runs);
    if (!runs.empty()) {
        // The table calls the run what the legend does, which tells it from the pins.
        live.pin = trainingPlot(job, result, 0, "loss", scene.pins).series.front().name.toStdString();
        runs.insert(runs.begin(), &live);
        summary.tableWithPins = resultsTable(runs);
    }
    if (const std::optional<PrivacySpent>& spent = result.privacy)
        summary.lines << qt(fmt::format("Privacy for each client: ε = {:.4g} at δ = {:g}, with noise {:g}.",
                                        spent->epsilons.back(), spent->delta, spent->noise));
    if (result.resumedAfter > 0)
        summary.lines << qt(fmt::format("Resumed after {} {}.", job.stageNoun(), result.resumedAfter));
    if (result.samplesTrained > 0)
        summary.lines << qt(
            fmt::format("{} a second.", counted(static_cast<size_t>(result.samplesPerSecond()), "sample")));
    return summary;
}

} // namespace jostle
