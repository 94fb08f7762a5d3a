#include "presenters/training.h"

#include "io/text.h"
#include "presenters/accuracy_maps.h"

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
    for (const CurvePoint& point : series.curve.points) {
        if (point.x > plot.axis.largest)
            plot.axis = stageAxis(point.x);
        if (plot.top > 0)
            plot.top = std::max(plot.top, roundedTop(point.value));
    }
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
    Plot plot{.title = qt(job.context.tasks[head].head.name) + ": " + titleOfValue(value),
              .subtitle = qt(scored),
              .xTitle = federated ? "Round" : "Epoch",
              .axis = stageAxis(static_cast<double>(job.length())),
              .yTitle = titleOfValue(value)};
    if (federated)
        plot.notes.push_back({MarkNote::Mark::Band, "clients",
                              "Band: from the worst client to the best, each on its own samples"});
    plot.notes.push_back(
        {MarkNote::Mark::Cursor, "cursor",
         qt(fmt::format("Upright line: the last {}, or the one that you picked", job.stageNoun()))});
    // Values that are no shares have an axis that grows with the curves.
    if (value == "loss" || value == "mae")
        plot.top = stages.empty() ? 1 : 1e-9;
    addRun(plot, {qt(job.title()), trainingCurve(stages, head, value)});
    if (federated && job.federation.baseline)
        addRun(plot, {"Centralised", curveThrough(stages.size(), [&](size_t stage) {
                          return stages[stage].baseline.empty() ? NAN
                                                                : stages[stage].baseline[head].value(value);
                      })});
    if (value == "loss" && job.context.tasks[head].weight > 0)
        addRun(plot, {"While training", curveThrough(stages.size(), [&](size_t stage) {
                          return stages[stage].trainingLosses.empty() ? NAN
                                                                      : stages[stage].trainingLosses[head];
                      })});
    for (const Experiment& pin : pins) {
        const Run<TrainingKind>* pinned = pin.as<TrainingKind>();
        if (pinned == nullptr)
            continue;
        const std::vector<std::string>& heads = pinned->result->heads;
        const auto same = std::ranges::find(heads, job.context.tasks[head].head.name);
        if (same != heads.end())
            addRun(plot, {.name = qt(pin.pin),
                          .curve = trainingCurve(pinned->result->stages,
                                                 static_cast<size_t>(same - heads.begin()), value),
                          .guesses = guessesOfPin(pin)});
    }
    return plot;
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
    if (result.resumedAfter > 0)
        summary.lines << qt(fmt::format("Resumed after {} {}.", job.stageNoun(), result.resumedAfter));
    if (result.samplesTrained > 0)
        summary.lines << qt(
            fmt::format("{} a second.", counted(static_cast<size_t>(result.samplesPerSecond()), "sample")));
    return summary;
}

} // namespace jostle
