#include "cli/commands.h"
#include "cli/following.h"
#include "cli/moved_files.h"
#include "cli/outputs.h"
#include "io/files.h"
#include "io/text.h"
#include "presenters/gallery_pictures.h"
#include "presenters/results.h"
#include "project/project_file.h"
#include "project/project_format.h"
#include "project/validation.h"
#include "report/html_report.h"
#include "results/false_proofs.h"
#include "study/assumptions.h"

#include <QTemporaryDir>

#include <filesystem>
#include <list>

namespace jostle {
namespace {

/// This is above the rounding in which processors differ, and below one sample of any set that fits a run.
constexpr double sameNumbers = 1e-5;

struct RunOptions {
    std::string report;
    std::string save;
    std::string figure;
    bool keep = false;
    MovedFiles moved;
    StudyRequest machine;
    ResumeOptions resuming;
};

/// Nobody watches a sketch here, and without one the journal is that of the kind's own command.
Experiment withoutSketch(Experiment experiment) {
    std::visit(
        [](auto& run) {
            if constexpr (requires { run.request.quickStart; })
                run.request.quickStart = false;
        },
        experiment.run);
    return experiment;
}

/// Describes a pin whose files are gone or have changed, from what it holds itself.
void describeStoredPin(Report& report, const Experiment& pin) {
    report.table = pin.pinTable();
    for (size_t row = 1; row < report.table.size(); ++row) {
        for (size_t column = 0; column < report.table[0].size(); ++column) {
            const std::string& cell = report.table[row][column];
            const std::optional<double> number = parseDecimal(cell);
            report.json["points"][row - 1][report.table[0][column]] = number ? Json(*number) : Json(cell);
        }
    }
}

std::string_view describeOutcome(bool isKept, std::optional<double> difference) {
    if (isKept)
        return "As stored.";
    if (!difference)
        return "Computed.";
    return *difference <= sameNumbers ? "The stored numbers are reproduced."
                                      : "The stored numbers are not reproduced.";
}

/// A file that was written by hand may name a whole set, of which a training takes one part, as `train` does.
void takeTrainingPart(StudyRequest& study, TrainingRunRequest& request) {
    const TrainingSources sources = trainingSources(study, request.testData, request.settings.partition);
    if (sources.training.data == study.data && sources.training.reading.split == study.reading.split)
        return;
    study.data = sources.training.data;
    study.reading.split = sources.training.reading.split;
    request.testData = sources.test;
}

/// Computes a project's experiments one after another, and compares them with their stored results.
class ProjectRun {
public:
    ProjectRun(const RunOptions& options, Invocation& call)
        : options_(options), call_(call), path_(call.line.paths.front()),
          project_(readProject(path_, unpacked_.path().toStdString())) {
        if (project_.experiments.empty())
            refuse("{} has no parts to run. Open it in the window with some images, and save it.",
                   fileName(path_));
        const auto mayHaveFigure = [&](const Experiment& each) {
            return options.figure.starts_with(each.command()) ||
                   (options.figure.starts_with("compare") && !each.pin.empty());
        };
        if (!options.figure.empty() && std::ranges::none_of(project_.experiments, mayHaveFigure))
            refuse("{} has no figure \"{}\". A figure is named after its part's command, such as {}.",
                   fileName(path_), options.figure, project_.experiments.front().command());
        findFiles(project_, options.moved);
        project_.useMachineOf(options.machine);
    }

    Report run() {
        const Opened& main = open(project_.study);
        whole_ = reportOn(main.study, "run");
        whole_.settings.update(
            {{"experiment", path_}, {"seed", project_.view.comparison.seed}, {"precision", "fp32"}});
        whole_.json["parts"] = Json::array();
        whole_.table = {{"part"}};
        append(whole_.warnings, changesSince(project_.hashes, main.hashes, project_.study));
        project_.hashes = main.hashes;
        project_.view = fitted(main.study, project_.view, call_.control);

        // What is wrong with the last part is better known before the first has run for a day.
        for (Experiment& experiment : project_.experiments)
            studies_.push_back(prepare(experiment));
        for (const Opened& each : opened_)
            for (const Assumption& assumption : each.study.assumptions)
                if (std::ranges::count(whole_.assumptions, assumption) == 0)
                    whole_.assumptions.push_back(assumption);
        // Each rank has judged that by its own disk.
        std::string plan;
        for (size_t index = 0; index < studies_.size(); ++index)
            plan += fmt::format("{} {}\n", project_.experiments[index].command(), isKept(index));
        call_.ranks.agree(plan, "parts to compute, or in the files of its pins");

        const bool wasUnfinished =
            std::ranges::any_of(project_.experiments, [](const Experiment& each) { return each.done() < 1; });
        runAll();
        if (!call_.leads())
            return {};
        if (const std::string fault = findFalseProof(project_.experiments); !fault.empty())
            whole_.failure = fault;
        addFigures();
        tryOutput(call_, [&] { attempt(options_.save, [&] { save(); }); });
        tryOutput(call_, [&] { attempt(options_.report, [&] { withFonts([&] { writeReport(main); }); }); });
        if (wasUnfinished && options_.save.empty() && !whole_.interrupted)
            whole_.summary.emplace_back("The experiment file is unchanged. To open the new results in the "
                                        "window, run again with --resume --save FILE.jostle.");
        noteResumption(whole_, call_, options_.resuming);
        return std::move(whole_);
    }

private:
    struct Opened {
        StudyRequest request;
        Study study;
        Fingerprint hashes;
    };

    const Opened& open(const StudyRequest& request) {
        if (const auto known = std::ranges::find(opened_, request, &Opened::request); known != opened_.end())
            return *known;
        Study study = openTogether(request, call_, opened_.empty() ? nullptr : &opened_.front().study);
        Fingerprint hashes = fingerprintOf(study, call_.control);
        return opened_.emplace_back(Opened{request, std::move(study), std::move(hashes)});
    }

    /// Returns the experiment's study, or null for a pin that has to stay as it was stored.
    const Study* prepare(Experiment& experiment) {
        if (const auto* training = experiment.as<TrainingKind>();
            training != nullptr && !training->request.sites.empty() && experiment.hasResult()) {
            if (experiment.pin.empty())
                experiment.pin = experiment.pinTitle();
            return nullptr;
        }
        const std::string missing = missingPathOf(experiment);
        if (experiment.pin.empty() && !missing.empty())
            experiment.pin = "As saved: " + modelTitle(experiment.study);
        const bool isPin = !experiment.pin.empty();
        if (!missing.empty() && !experiment.hasResult())
            refuse("Can't run \"{}\", since {} is not there.", experiment.pin, missing);
        if (isPin)
            experiment.validatePin();
        if (!missing.empty()) {
            if (!options_.keep)
                whole_.warnings.push_back(
                    {"pin-kept", fmt::format("\"{}\" is given as it was stored, since {} is not there.",
                                             experiment.pin, missing)});
            return nullptr;
        }

        if (auto* training = experiment.as<TrainingKind>(); training != nullptr && !experiment.hasResult())
            takeTrainingPart(experiment.study, training->request);
        const Opened& opened = open(experiment.study);
        experiment.load(opened.study, call_.control);
        if (const auto* training = experiment.as<TrainingKind>()) {
            const TrainingData& data = *training->request.job->data;
            for (const std::string& path : call_.outputPaths)
                protectTestData(data, path);
            if (call_.output.strict)
                refuseGuesses(data.testGuesses);
            std::ranges::copy(data.testGuesses, std::back_inserter(whole_.assumptions));
        }
        const Fingerprint hashes = experiment.ownFingerprint(call_.control).value_or(opened.hashes);
        const Warnings changes = changesSince(experiment.hashes, hashes, experiment.study);
        append(whole_.warnings, changes);
        if (!changes.empty() && isPin && experiment.hasResult()) {
            whole_.warnings.push_back(
                {"pin-kept", fmt::format("\"{}\" is given as it was stored, from the files as they were.",
                                         experiment.pin)});
            return nullptr;
        }
        if (!changes.empty())
            experiment = experiment.withoutResult();
        experiment.hashes = hashes;
        try {
            experiment.validate(opened.study);
        } catch (const InputError& error) {
            refuse("Can't run the part \"{}\" of {}. {}", experiment.command(), fileName(path_),
                   error.what());
        }
        return &opened.study;
    }

    bool isKept(size_t index) const {
        const Experiment& experiment = project_.experiments[index];
        // A run that was pinned unfinished is meant to stay so, unlike one that a queue has yet to finish.
        const bool isPinned = !experiment.pin.empty() && experiment.listing.value_or(Listing()).look.isPinned;
        const bool isSettled = experiment.done() >= 1 || (isPinned && experiment.hasResult());
        return studies_[index] == nullptr || (options_.keep && isSettled);
    }

    void runAll() {
        try {
            for (size_t index = 0; index < studies_.size() && !whole_.interrupted; ++index)
                runPart(index);
        } catch (const Stopped&) {
            if (whole_.parts.empty())
                throw;
            whole_.interrupted = true;
            whole_.warnings.push_back({"interrupted", "Interrupted; these are the parts that were finished. "
                                                      "The same command with --resume goes on from here."});
        }
    }

    void runPart(size_t index) {
        Experiment& experiment = project_.experiments[index];
        const Study* study = studies_[index];
        const bool kept = isKept(index);
        Report report;
        std::optional<double> difference;
        if (!kept)
            difference = recompute(experiment, *study, report);
        if (!call_.leads())
            return;
        if (study == nullptr) {
            describeStoredPin(report, experiment);
            append(report.warnings, experiment.warnings());
        } else {
            experiment.restoreResult(*study);
            describe(report, *study, experiment);
        }
        addPart(experiment, std::move(report), kept, difference);
    }

    /// Gives the experiment a new result, and returns how far that is from a finished one that it had.
    std::optional<double> recompute(Experiment& experiment, const Study& study, Report& report) {
        const Experiment fresh =
            follow(withoutSketch(experiment), study, call_, options_.resuming, report, storedPicture);
        if (!call_.leads())
            return std::nullopt;
        const bool wasFinished = experiment.done() >= 1;
        // A part of a new result is worth less than the whole of the stored one.
        if (report.interrupted && wasFinished)
            throw Stopped();
        const std::optional<double> difference =
            wasFinished ? std::optional(experiment.differenceFrom(fresh)) : std::nullopt;
        std::visit([&]<class Kind>(Run<Kind>& run) { run.result = fresh.as<Kind>()->result; },
                   experiment.run);
        if (auto* training = experiment.as<TrainingKind>(); training != nullptr && !experiment.pin.empty())
            training->result->weights.clear();
        return difference;
    }

    void addPart(const Experiment& experiment, Report report, bool kept, std::optional<double> difference) {
        const std::string name = experiment.pin.empty() ? std::string(experiment.command()) : experiment.pin;
        report.summary.insert(report.summary.begin(),
                              fmt::format("[{}] {}", name, describeOutcome(kept, difference)));
        if (difference > sameNumbers)
            report.warnings.push_back(
                {"not-reproduced",
                 fmt::format("\"{}\" differs from its stored result by up to {:.3g}.", name, *difference)});

        Json entry = {{"kind", experiment.command()},
                      {"pin", experiment.pin.empty() ? Json() : Json(experiment.pin)},
                      {"model", experiment.study.model},
                      {"computed", !kept},
                      {"reproduced", difference ? Json(*difference <= sameNumbers) : Json()},
                      {"largest_difference", difference ? Json(*difference) : Json()}};
        entry.update(report.json);
        entry.update({{"settings", settingsJson(experiment)}, {"warnings", warningsJson(report.warnings)}});
        whole_.json["parts"].push_back(entry);

        append(whole_.warnings, report.warnings);
        appendTable(whole_.table, {name}, report.table);

        whole_.interrupted = report.interrupted;
        whole_.resumedUnits += report.resumedUnits;
        if (!report.failure.empty())
            whole_.failure = report.failure;
        whole_.parts.push_back(std::move(report));
    }

    /// Takes each part's main chart, or else the one chart that was asked for, with its pins as in the
    /// window.
    void addFigures() {
        std::vector<Experiment> pins;
        if (!options_.figure.empty())
            std::ranges::copy_if(project_.experiments, std::back_inserter(pins),
                                 [](const Experiment& each) { return !each.pin.empty(); });
        std::vector<std::string> others;
        for (size_t index = 0; index < whole_.parts.size() && !call_.output.plot.empty(); ++index) {
            const Experiment& experiment = project_.experiments[index];
            if (studies_[index] == nullptr || (!options_.figure.empty() && !experiment.pin.empty()))
                continue;
            for (const Chart& chart :
                 chartsOf({*studies_[index], pins, project_.view.explanation}, experiment)) {
                const std::string name = named(experiment, chart).name;
                if (options_.figure.empty() || (name == options_.figure && whole_.partFigures.empty())) {
                    whole_.partFigures.emplace_back(chart, figureSettingsOf(project_.view, name));
                    break;
                }
                others.push_back(name);
            }
        }
        for (const Runs& group : groupsOf(pins)) {
            for (const auto& [name, chart] : resultCharts(group, usualPointOf(group))) {
                if (name == options_.figure && whole_.partFigures.empty())
                    whole_.partFigures.emplace_back(name == "compare-training" ? mainChartOf(group).chart
                                                                               : chart,
                                                    figureSettingsOf(project_.view, name));
                others.push_back(name);
            }
        }
        if (whole_.partFigures.empty() && !others.empty())
            whole_.failure += fmt::format("{}There is no figure \"{}\". The experiment has {}.",
                                          whole_.failure.empty() ? "" : " ", options_.figure, join(others));
    }

    /// The results are worth printing even if the disk is full, so a failure to write `path` is only noted.
    void attempt(const std::string& path, const std::function<void()>& write) {
        if (path.empty())
            return;
        try {
            write();
            whole_.summary.push_back(fmt::format("Wrote {}.", path));
        } catch (const InputError& error) {
            whole_.failure += fmt::format("{}{} Run again with --resume to write it elsewhere.",
                                          whole_.failure.empty() ? "" : " ", error.what());
        }
    }

    void save() const {
        const auto wasAttached = [&](const std::string& path) {
            return qt(path).startsWith(unpacked_.path() + '/');
        };
        writeProject(project_, options_.save, wasAttached);
    }

    /// Figures with settings measure their text, so this needs the fonts from its start.
    void writeReport(const Opened& main) const {
        std::vector<ReportSection> sections;
        for (size_t index = 0; index < studies_.size(); ++index) {
            const Experiment& experiment = project_.experiments[index];
            if (experiment.pin.empty() && experiment.hasResult())
                sections.push_back(sectionOf(project_, experiment, *studies_[index]));
        }
        std::ranges::move(sectionsOfKeptRuns(project_), std::back_inserter(sections));
        // The other warnings stand in their own sections.
        Warnings general = whole_.warnings;
        std::erase_if(general, [](const Warning& warning) {
            return !warning.code.ends_with("-changed") && warning.code != "not-reproduced" &&
                   warning.code != "pin-kept";
        });
        const std::string title = std::filesystem::path(path_).stem();
        writeFile(options_.report, htmlReport(title, project_, main.study, general, sections));
    }

    const RunOptions& options_;
    Invocation& call_;
    const std::string path_;
    QTemporaryDir unpacked_;
    Project project_;
    std::list<Opened> opened_;
    std::vector<const Study*> studies_; ///< This has what `prepare` returned for each experiment.
    Report whole_;
};

class RunCommand final : public Command {
public:
    RunCommand()
        : Command("run", "Compute the parts of an experiment file, and compare them with its results") {}

    Fields fields() override {
        const Fields results{
            field(options_.report, {.flag = "report",
                                    .help = "Write one self-contained .html page.",
                                    .placeholder = "FILE",
                                    .namesOutput = true}),
            field(options_.save, {.flag = "save",
                                  .help = "Write the experiment with its results, as .jostle.",
                                  .placeholder = "FILE",
                                  .namesOutput = true}),
            field(options_.figure, {.flag = "figure",
                                    .help = "Let --plot write this one figure, such as curve, with its pins.",
                                    .placeholder = "NAME"}),
            field(options_.keep,
                  {.flag = "keep", .help = "Compute only the parts that have no finished result."})};
        return joined({underHeading("Results", results), fieldsOf(options_.moved),
                       machineFieldsOf(options_.machine), journalFields(options_.resuming)});
    }

    Syntax syntax() override {
        return {.name = name,
                .help = help,
                .fields = fields(),
                .pathsName = "experiment",
                .pathsHelp = "A .jostle file",
                .needsOnePath = true};
    }

    bool isShared() const override { return true; }

    Report run(Invocation& call) override {
        if (!options_.report.empty())
            checkReportPath(options_.report);
        if (!options_.save.empty() && !isProjectPath(options_.save))
            refuse("Can't write {}: an experiment is saved as .jostle.", fileName(options_.save));
        for (const std::string& path : call.outputPaths)
            if (path != options_.save && isSameFile(path, call.line.paths.front()))
                refuse("{} is the experiment. Choose another name.", path);
        return ProjectRun(options_, call).run();
    }

private:
    RunOptions options_;
};

} // namespace

std::unique_ptr<Command> runCommand() {
    return std::make_unique<RunCommand>();
}

} // namespace jostle
