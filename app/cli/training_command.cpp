#include "cli/choice_lists.h"
#include "cli/commands.h"
#include "cli/compared_runs.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "exports/saved_model.h"
#include "io/files.h"
#include "results/before_and_after.h"
#include "study/assumptions.h"

#include <algorithm>

namespace jostle {
namespace {

Json echoOf(const Setting& setting, double value) {
    if (setting.kind == Setting::Kind::Real)
        return value;
    if (setting.kind == Setting::Kind::Flag)
        return value != 0;
    const bool hasName = !setting.choices.empty() || (value == 0 && !setting.zeroWord.empty());
    return hasName ? Json(setting.describe(value)) : Json(static_cast<int64_t>(value));
}

void noteValues(Json& noted, const std::vector<Setting>& settings, const SettingValues& values) {
    for (const Setting& setting : settings) {
        std::string key = setting.name;
        std::ranges::replace(key, '-', '_');
        noted[key] = echoOf(setting, values.at(setting.name));
    }
}

/// Notes the settings as the job has them, with the defaults that depend on the model and the data.
void noteJob(Json& settings, const TrainingJob& job) {
    settings["test_data"] = job.data->test ? Json(job.data->testPath) : Json();
    noteValues(settings, trainingSettings(job.request.federated), job.context.recipe.values);
    settings["freeze"] = job.request.frozen;
    settings["augment"] = job.request.augment;
    settings["weight_noise"] = plainLevel(job.request.weightNoise.level);
    if (NoiseChoice noise = job.request.weightNoise.choice; job.request.weightNoise.isOn())
        echoFields(fieldsOf(noise), settings);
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

/// Both "train" and "federate". They find their test data, keep a checkpoint, and can save the model.
class TrainingCommand final : public ExperimentCommand {
public:
    TrainingCommand(const TrainingRunRequest& blank, std::string_view help)
        : ExperimentCommand(TrainingKind::command(blank), help, Run<TrainingKind>{blank}) {}

private:
    Fields ownFields() override {
        const Fields saving{
            field(save_, {.flag = "save",
                          .help = "Write the trained model as .onnx or .safetensors.",
                          .placeholder = "FILE",
                          .namesOutput = true}),
            field(compares_,
                  {.flag = "compare",
                   .help = "Then measure the model before and after, against what it trained under.\n"
                           "It needs --save FILE.onnx, and --plot then draws both curves."}),
            field(resuming_.checkpoint, {.flag = "checkpoint",
                                         .help = "Where to keep the run's state. Default: in the cache.",
                                         .placeholder = "FILE",
                                         .namesOutput = true}),
            field(resuming_.resume,
                  {.flag = "resume", .help = "Go on from the checkpoint of the same run."})};
        Fields fields = joined({experiment_.fields(), underHeading("Saving", saving)});
        if (const auto strategy = std::ranges::find(fields, "strategy", &Field::flag);
            strategy != fields.end())
            strategy->placeholder = "LIST";
        return fields;
    }

    void readOwnFlags(const Arguments& arguments, const Study* study) override {
        const std::vector<Arguments> lines = linesByStrategy(arguments);
        const bool federated = request<TrainingKind>().settings.federated;
        ExperimentCommand::readOwnFlags(federated ? lines.front() : arguments, study);
        strategies_.clear();
        for (const Arguments& line : lines.size() > 1 ? lines : std::vector<Arguments>()) {
            strategies_.push_back({.federated = true});
            parseFields(fieldsOf(strategies_.back()), line, study);
        }
        if (!strategies_.empty() && (!save_.empty() || !resuming_.checkpoint.empty()))
            refuse("--save and --checkpoint are for one run, and this is a list of strategies.");
        if (compares_ && fileExtension(save_) != ".onnx")
            refuse("--compare measures the saved model, so it needs --save FILE.onnx.");
    }

    /// Every strategy starts from the same weights, with the same clients and the same draws.
    void compareStrategies(const Study& study, Invocation& call, Report& report) {
        report.settings["strategy"] = call.arguments().text("strategy");
        report.settings.erase("strategy_settings");
        const auto runsFor = [this](const Study&) {
            std::vector<AnyRun> runs;
            runs.reserve(strategies_.size());
            for (const TrainingRequest& settings : strategies_)
                runs.emplace_back(Run<TrainingKind>{{testData_, settings}});
            return runs;
        };
        StudyCache studies([&study](const StudyRequest&, const Control&) { return study; });
        compareRuns({.models = {{.study = study.request}}, .runsFor = runsFor}, studies, call, resuming_,
                    report);
    }

    StudyRequest studyRequest(const Arguments& arguments) override {
        if (arguments.has("client-column") || arguments.has("client-folders"))
            refuse("In training, --partition column:NAME or --partition folders says who the clients are.");
        const TrainingRunRequest& asked = request<TrainingKind>();
        const TrainingSources sources =
            trainingSources(options_.request(true), asked.testData, asked.settings.partition);
        if (!arguments.has("no-test-data"))
            testData_ = sources.test;
        return sources.training;
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (!save_.empty())
            checkModelPath(study, save_);
        request<TrainingKind>().testData = testData_;
        completeRequest(study, call);
        const TrainingJob& job = *request<TrainingKind>().job;
        for (const std::string& path : call.outputPaths)
            protectTestData(*job.data, path);

        if (call.output.strict)
            refuseGuesses(job.data->testGuesses);

        Report report = startReport(study, call);
        std::ranges::copy(job.data->testGuesses, std::back_inserter(report.assumptions));
        // The result has those of the study's warnings that matter to the training.
        report.warnings.clear();
        noteJob(report.settings, job);
        if (!strategies_.empty()) {
            compareStrategies(study, call, report);
            return report;
        }
        const Experiment result = compute(experiment_, study, call, report);
        if (call.leads())
            describeAndSave(report, study, result, call);
        if (compares_ && !report.interrupted)
            compareBeforeAndAfter(job, call, report);
        return report;
    }

    void describeAndSave(Report& report, const Study& study, const Experiment& result, Invocation& call) {
        const TrainingJob& job = *request<TrainingKind>().job;
        describe(report, study, result);
        const bool hasConfusion = std::ranges::any_of(
            job.context.tasks, [](const HeadTask& task) { return task.has(Metric::Confusion); });
        if (hasConfusion && !call.output.json)
            report.summary.emplace_back("--json gives the confusion matrices.");
        if (!save_.empty())
            tryOutput(call, [&] { save(report, job, runOf(job, *result.as<TrainingKind>()->result)); });
    }

    /// The comparison's tables follow the training's, and its figure takes the place of the training's.
    void compareBeforeAndAfter(const TrainingJob& job, Invocation& call, Report& report) const {
        // Only the leader knows whether there is a finished model to compare.
        const bool isFinished = report.json.contains("saved") && report.failure.empty();
        std::string verdict = isFinished ? "finished" : "";
        call.ranks.broadcast(verdict);
        if (verdict.empty())
            return;
        Report compared = report;
        compared.parts = {
            {.summary = report.summary, .table = report.table, .shownTable = report.shownTable}};
        compared.summary.clear();
        compared.figure.reset();
        // The saved model is an input from here on.
        std::erase(call.outputPaths, save_);
        StudyCache studies(
            [&call](const StudyRequest& each, const Control&) { return openTogether(each, call); });
        try {
            compareRuns(beforeAndAfter(job, save_), studies, call, resuming_, compared);
            report = std::move(compared);
        } catch (const Stopped&) {
            report.interrupted = true;
            report.warnings.push_back(
                {"interrupted", "Interrupted after the training, before the comparison."});
        } catch (const InputError& error) {
            // Only an error that ends the job tells the other ranks to stop waiting.
            if (call.ranks.count() > 1)
                throw;
            report.failure = fmt::format("The model is saved, but can't be compared. {}", error.what());
        }
    }

    void save(Report& report, const TrainingJob& job, const TrainingRun& run) const {
        const size_t last = run.stages.size() - 1;
        if (last == 0 && job.length() > 0) {
            report.warnings.push_back(
                {"nothing-saved",
                 fmt::format("No {} was finished, so {} was not written.", job.stageNoun(), save_)});
            return;
        }
        // The results are worth printing even if the disk is full.
        try {
            saveTrained(job, run.weights, save_);
            report.json["saved"] = {{"path", save_}, {job.stageNoun(), last}};
            report.summary.push_back(
                fmt::format("Wrote {}: the weights after {} {}.", save_, job.stageNoun(), last));
        } catch (const InputError& error) {
            report.failure += fmt::format("{}{} Run again with --resume to save it elsewhere.",
                                          report.failure.empty() ? "" : " ", error.what());
        }
    }

    std::vector<TrainingRequest> strategies_; ///< This is empty unless --strategy lists several.
    std::string testData_;
    std::string save_;
    bool compares_ = false;
};

} // namespace

void addCommandsOf(TrainingKind /*kind*/, Commands& commands) {
    const TrainingRunRequest inOnePlace;
    const TrainingRunRequest federated{.settings = {.federated = true}};
    commands.push_back(std::make_unique<TrainingCommand>(inOnePlace, TrainingKind::help));
    commands.push_back(std::make_unique<TrainingCommand>(
        federated, "Train the model by federated averaging or another rule"));
}

} // namespace jostle
