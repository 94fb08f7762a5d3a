#include "figures/training_plots.h"

#include "io/text.h"

#include <QPainter>

#include <numeric>

namespace jostle {
namespace {

Axis stageAxis(double length) {
    Axis axis{.largest = std::max(length, 1.0),
              .format = [](double value) { return QString::number(qRound64(value)); }};
    double step = 1;
    for (int turn = 0; axis.largest / step > 10; ++turn)
        step *= turn % 3 == 1 ? 2.5 : 2;
    for (int index = 0; index * step <= axis.largest; ++index)
        axis.ticks.push_back(index * step);
    return axis;
}

/// A round number that four grid lines divide well.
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

std::string numberCell(double value) {
    return std::isfinite(value) ? fmt::format("{}", value) : "";
}

} // namespace

std::vector<std::string> plottedValues(const HeadTask& task) {
    std::vector<std::string> values;
    if (task.head.classCount() > 0 && !task.has(Metric::Accuracy))
        values.emplace_back("accuracy");
    for (const Metric metric : task.metrics)
        if (metric != Metric::Confusion)
            values.emplace_back(nameOf(metric));
    values.emplace_back("loss");
    return values;
}

QString titleOfValue(std::string_view value) {
    for (int metric = 0; metric <= static_cast<int>(Metric::Confusion); ++metric)
        if (nameOf(static_cast<Metric>(metric)) == value)
            return qt(titleOf(static_cast<Metric>(metric)));
    return "Loss";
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

Plot trainingPlot(const TrainingJob& job, const TrainingRun& run, size_t head, const std::string& value) {
    const bool federated = job.request.federated;
    const std::vector<Stage>& stages = run.stages;
    const std::string scored =
        counted(job.scoredSet().samples.size(),
                fmt::format("{} {}", job.data->test ? "test" : "training", job.study().samples.noun()));
    Plot plot{.title = qt(job.context.tasks[head].head.name) + ": " + titleOfValue(value),
              .subtitle = qt(federated ? scored + " · band: the clients' own samples" : scored),
              .xTitle = federated ? "Round" : "Epoch",
              .axis = stageAxis(static_cast<double>(job.length())),
              .top = value != "loss" && value != "mae" ? 0
                     : stages.empty()                  ? 1
                                                       : 1e-9};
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
    return plot;
}

Figure trainingFigure(const TrainingJob& job, const TrainingRun& run,
                      const std::function<Plot(size_t head, const std::string& value)>& plotOf) {
    std::vector<Plot> plots;
    for (size_t head = 0; head < job.context.tasks.size(); ++head)
        if (run.stages.front().heads[head].samples > 0)
            for (const std::string& value :
                 {plottedValues(job.context.tasks[head]).front(), std::string("loss")})
                plots.push_back(plotOf ? plotOf(head, value) : trainingPlot(job, run, head, value));
    const QSize each(520, 340);
    return {{2 * each.width(), each.height() * static_cast<int>(plots.size() / 2)}, [=](QPainter& painter) {
                for (int index = 0; const Plot& plot : plots) {
                    paintPlot(painter, QRect({index % 2 * each.width(), index / 2 * each.height()}, each),
                              plot, Theme());
                    ++index;
                }
            }};
}

Table trainingTable(const TrainingJob& job, const TrainingRun& run) {
    std::vector<std::string> values{"loss"};
    for (const HeadTask& task : job.context.tasks)
        for (const std::string& value : plottedValues(task))
            if (std::ranges::count(values, value) == 0)
                values.push_back(value);
    const bool baseline = job.request.federated && job.federation.baseline;
    Table table{{std::string(job.stageNoun()), "head", "training_loss"}};
    table[0].insert(table[0].end(), values.begin(), values.end());
    for (const std::string& value : baseline ? values : std::vector<std::string>())
        table[0].push_back("baseline_" + value);
    for (size_t number = 0; number < run.stages.size(); ++number) {
        const Stage& stage = run.stages[number];
        for (size_t head = 0; head < stage.heads.size(); ++head) {
            if (stage.heads[head].samples == 0)
                continue;
            table.push_back({std::to_string(number), job.context.tasks[head].head.name,
                             stage.trainingLosses.empty() ? "" : numberCell(stage.trainingLosses[head])});
            for (const std::string& value : values)
                table.back().push_back(numberCell(stage.heads[head].value(value)));
            for (const std::string& value : baseline ? values : std::vector<std::string>())
                table.back().push_back(
                    stage.baseline.empty() ? "" : numberCell(stage.baseline[head].value(value)));
        }
    }
    return table;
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
                .rowTitle = job.request.federated ? "Client" : "",
                .scale = HeatMap::Scale::Tint};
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
    HeatMap map{.title = qt(described.name) + ": Confusion",
                .rowTitle = "True class",
                .columnTitle = "Prediction",
                .scale = HeatMap::Scale::Tint};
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

} // namespace jostle
