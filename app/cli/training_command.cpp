#include "cli/commands.h"
#include "cli/following.h"
#include "experiments/perturber.h"
#include "figures/training_plots.h"
#include "io/text.h"

namespace jostle {
namespace {

Json numberOrNull(double value) {
    return std::isfinite(value) ? Json(value) : Json();
}

Json resultJson(const HeadTask& task, const HeadResult& result) {
    Json entry = {{"loss", numberOrNull(result.value("loss"))},
                  {"accuracy", numberOrNull(result.value("accuracy"))},
                  {"metrics", Json::object()},
                  {"samples", result.samples}};
    const size_t side = task.head.classCount();
    for (const Metric metric : task.metrics) {
        Json& value = entry["metrics"][std::string(nameOf(metric))] =
            numberOrNull(result.value(nameOf(metric)));
        for (size_t at = 0; metric == Metric::Confusion && at < result.confusion.size(); ++at)
            value[at / side].push_back(result.confusion[at]);
    }
    return entry;
}

Json stageJson(const TrainingJob& job, const Stage& stage, size_t number) {
    Json entry = {{job.stageNoun(), number}, {"heads", Json::object()}};
    if (job.request.federated)
        entry["clients"] = stage.clients;
    for (size_t head = 0; head < stage.heads.size(); ++head) {
        const HeadTask& task = job.context.tasks[head];
        if (stage.heads[head].samples == 0)
            continue;
        Json& own = entry["heads"][task.head.name] = resultJson(task, stage.heads[head]);
        if (!stage.trainingLosses.empty())
            own["training_loss"] = numberOrNull(stage.trainingLosses[head]);
        for (const auto& [name, range] :
             stage.spread.empty() ? std::map<std::string, Interval>() : stage.spread[head])
            own["spread"][name] = {{"low", numberOrNull(range.low)}, {"high", numberOrNull(range.high)}};
        if (!stage.baseline.empty())
            own["baseline"] = resultJson(task, stage.baseline[head]);
    }
    return entry;
}

Json clientsJson(const TrainingJob& job) {
    Json clients = Json::array();
    const std::vector<bool> faulty = job.federation.faultyClients(job.clients.size());
    for (const Client& client : job.clients)
        clients.push_back(
            {{"name", client.name}, {"samples", client.samples.size()}, {"faulty", faulty[clients.size()]}});
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        const LabelMix mix = job.labelMix(head);
        for (size_t client = 0; client < clients.size(); ++client)
            clients[client]["labels"][job.context.tasks[head].head.name] = mix.counts[client];
    }
    return clients;
}

void noteValues(Json& noted, const std::vector<Setting>& settings, const SettingValues& values) {
    for (const Setting& setting : settings) {
        const double value = values.at(setting.name);
        std::string key = setting.name;
        std::ranges::replace(key, '-', '_');
        noted[key] = setting.kind == Setting::Kind::Real   ? Json(value)
                     : setting.kind == Setting::Kind::Flag ? Json(value != 0)
                     : !setting.choices.empty() || (value == 0 && !setting.zeroWord.empty())
                         ? Json(setting.describe(value))
                         : Json(static_cast<int64_t>(value));
    }
}

void noteJob(Json& settings, const TrainingJob& job) {
    settings["test_data"] = job.data->test ? Json(job.data->testPath) : Json();
    noteValues(settings, trainingSettings(job.request.federated), job.context.recipe.values);
    settings["freeze"] = job.request.frozen;
    for (size_t head = 0; head < job.context.tasks.size(); ++head) {
        const HeadTask& task = job.context.tasks[head];
        Json& own =
            settings["heads"][task.head.name] = {{"label_column", job.study().samples.labelColumns[head]},
                                                 {"loss", nameOf(task.loss)},
                                                 {"loss_weight", task.weight}};
        for (const Metric metric : task.metrics)
            own["metrics"].push_back(nameOf(metric));
    }
    if (!job.request.federated)
        return;
    noteValues(settings, federationSettings(), job.federation.values);
    settings.update({{"clients", job.clients.size()},
                     {"partition", job.request.partition.text()},
                     {"strategy", job.strategy().name},
                     {"strategy_settings", Json::object()}});
    noteValues(settings["strategy_settings"], job.strategy().settings, job.strategySettings);
}

Table roundedTable(Table table) {
    for (auto& row : table)
        for (std::string& cell : std::span(row).subspan(2))
            if (const auto number = parseDecimal(cell))
                cell = fmt::format(fmt::runtime(std::abs(*number) < 1e6 ? "{:.4f}" : "{:.3e}"), *number);
    return table;
}

} // namespace

TrainingRun followTraining(Report& report, const Invocation& call, const TrainingJob& job,
                           const Fingerprint& hashes) {
    const Checkpointing checkpointing{true, call.options.checkpoint, call.options.resume,
                                      call.options.journal.empty() ? ""
                                                                   : call.options.journal + ".checkpoints"};
    auto run = follow<TrainingRun>(report, call, TrainingOrder{job.data->testPath, job.request}, hashes,
                                   [&](const Control& control, const Observer<TrainingRun>& observer) {
                                       return runTraining(job, checkpointing, control, observer);
                                   });
    report.resumedUnits += run.resumedAfter;
    return run;
}

void describe(Report& report, const TrainingJob& job, const TrainingRun& run) {
    const std::string stages = std::string(job.stageNoun()) + 's';
    const size_t last = run.stages.size() - 1;
    const double speed = static_cast<double>(run.samplesTrained) / std::max(run.seconds, 1e-9);
    report.json = {{"samples", job.samples.size()},
                   {"test_samples", job.scoredSet().samples.size()},
                   {stages, Json::array()}};
    for (size_t number = job.request.federated ? 0 : 1; number <= last; ++number)
        report.json[stages].push_back(stageJson(job, run.stages[number], number));
    if (job.request.federated)
        report.json["clients"] = clientsJson(job);
    else
        report.json["start"] = stageJson(job, run.stages[0], 0);
    report.json.update({{"resumed_after", run.resumedAfter},
                        {"samples_per_second", speed},
                        {"diverged", !run.divergence.empty()}});
    report.table = trainingTable(job, run);
    report.shownTable = roundedTable(report.table);
    report.figure =
        job.length() == 0 ? figureOf(labelMixMap(job, job.study().headIndex)) : trainingFigure(job, run);
    report.summary = {fmt::format("{} on {}: {}", modelTitle(job.study().request.model),
                                  counted(job.samples.size(), job.study().samples.noun()), job.title())};
    if (run.resumedAfter > 0)
        report.summary.push_back(fmt::format("Resumed after {} {}.", job.stageNoun(), run.resumedAfter));
    if (run.samplesTrained > 0)
        report.summary.push_back(fmt::format("{} a second.", counted(static_cast<size_t>(speed), "sample")));
    report.failure = run.divergence;
}

Report trainingCommand(const Invocation& call) {
    const Options& options = call.options;
    if (!options.save.empty())
        checkModelPath(call.study, options.save);
    protectSources(call.study, options.checkpoint);
    const TrainingJob job(loadTrainingData(call.study, options.sourcesOfTraining().test, call.control),
                          options.trainingRequest(call.study.head().name));
    for (const std::string& path : {options.csv, options.plot, options.save, options.checkpoint})
        protectTestData(*job.data, path);
    Report report = startReport(call.study, options);
    report.warnings.clear();
    noteJob(report.settings, job);
    const TrainingRun run = followTraining(report, call, job, fingerprintOf(*job.data, call.control));
    if (!call.leads())
        return report;
    describe(report, job, run);
    const size_t last = run.stages.size() - 1;
    const bool hasConfusion = std::ranges::any_of(
        job.context.tasks, [](const HeadTask& task) { return task.has(Metric::Confusion); });
    if (hasConfusion && !options.json)
        report.summary.emplace_back("--json gives the confusion matrices.");
    if (!options.save.empty() && last == 0 && job.length() > 0) {
        report.warnings.push_back({"nothing-saved", fmt::format("No {} was finished, so {} was not written.",
                                                                job.stageNoun(), options.save)});
    } else if (!options.save.empty()) {
        // The results are worth printing even if the disk is full.
        try {
            saveTrained(job, run.weights, options.save);
            report.json["saved"] = {{"path", options.save}, {job.stageNoun(), last}};
            report.summary.push_back(
                fmt::format("Wrote {}: the weights after {} {}.", options.save, job.stageNoun(), last));
        } catch (const InputError& error) {
            report.failure += fmt::format("{}{} Run again with --resume to save it elsewhere.",
                                          report.failure.empty() ? "" : " ", error.what());
        }
    }
    return report;
}

} // namespace jostle
