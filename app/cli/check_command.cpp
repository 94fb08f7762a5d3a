#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "io/files.h"
#include "presenters/check.h"

#include "project/project_file.h"
#include "report/html_report.h"
#include "results/run_plan.h"

#include <QTemporaryDir>

namespace jostle {
namespace {

/// Joins the view's requirements with those of every part, since a file that was written by hand may have
/// them in either.
CheckRequest storedRequest(const Project& project, const std::string& name) {
    CheckRequest all{project.view.requirements, project.view.trials, project.view.comparison.seed};
    for (const Experiment& part : project.experiments) {
        const auto* check = part.as<CheckKind>();
        if (check == nullptr)
            continue;
        if (all.requirements.empty())
            all = check->request;
        if (part.study != project.study || check->request.trials != all.trials ||
            check->request.seed != all.seed)
            refuse("{} has checks with different models, data, trials or seeds, and one command gives one "
                   "verdict. Give each "
                   "its own file.",
                   name);
        for (const std::string& text : check->request.requirements)
            if (std::ranges::count(all.requirements, text) == 0)
                all.requirements.push_back(text);
    }
    return all;
}

void forgetWhatFlagsReplace(StudyRequest& stored, const Arguments& arguments) {
    // The old model's weights must never go into the new one.
    if (arguments.has("model") || arguments.has("weights")) {
        stored.weights.clear();
        stored.weightsKey.clear();
    }
    if (arguments.has("preprocess") || arguments.has("mean") || arguments.has("std"))
        choosePreset(stored, {});
}

/// It can also take the model, the data and the requirements from an experiment file.
class CheckCommand final : public ExperimentCommand {
public:
    CheckCommand() : ExperimentCommand(CheckKind::name, CheckKind::help, Run<CheckKind>()) {}

    Syntax syntax() override {
        Syntax syntax = Command::syntax();
        syntax.pathsName = "experiment";
        syntax.pathsHelp =
            "A .jostle file with the model, the data and the requirements. Flags override it, and "
            "--require adds to it.";
        return syntax;
    }

    Report run(Invocation& call) override {
        if (!report_.empty())
            checkReportPath(report_);
        if (!call.line.paths.empty())
            readExperiment(call);
        return ExperimentCommand::run(call);
    }

private:
    Fields ownFields() override {
        const Fields outputs{field(report_, {.flag = "report",
                                             .help = "Write one self-contained .html page.",
                                             .placeholder = "FILE",
                                             .namesOutput = true}),
                             field(junit_, {.flag = "junit",
                                            .help = "Write JUnit XML, with a test for each requirement.",
                                            .placeholder = "FILE",
                                            .namesOutput = true})};
        return joined({ExperimentCommand::ownFields(), underHeading("Output", outputs)});
    }

    void readExperiment(const Invocation& call) {
        const std::string& path = call.line.paths.front();
        if (call.line.paths.size() > 1 || !isProjectPath(path))
            refuse("\"{}\" is not a .jostle file. A model goes after --model, and a requirement after "
                   "--require.",
                   call.line.paths.back());
        for (const std::string& output : call.outputPaths)
            if (isSameFile(output, path))
                refuse("{} is the experiment. Choose another name.", output);
        const Project project = readProject(path, unpacked_.emplace().path().toStdString());
        const CheckRequest stored = storedRequest(project, fileName(path));
        if (stored.requirements.empty() && !call.arguments().has("require"))
            refuse("{} has no requirements. Set some under Check in the window, or give --require.",
                   fileName(path));
        for (const std::string& text : stored.requirements)
            Requirement::parse(text);
        storedRequirements_ = stored.requirements;
        request<CheckKind>() = stored;
        options_.study = project.study;
        options_.seed = stored.seed;
        forgetWhatFlagsReplace(options_.study, call.arguments());
        parseFields(fieldsOf(options_), call.arguments(), nullptr);
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        const Stopwatch watch;
        std::vector<std::string>& requirements = request<CheckKind>().requirements;
        if (call.arguments().has("require"))
            requirements.insert(requirements.begin(), storedRequirements_.begin(), storedRequirements_.end());
        completeRequest(study, call, storedRequirements_.empty() ? Words() : Words{"require"});
        Report report = reportSettings(study, call);
        const Experiment result = compute(experiment_, study, call, report);
        if (!call.leads())
            return report;
        describe(report, study, result);
        const Run<CheckKind>& check = *result.as<CheckKind>();
        report.failsCheck = verdictOf(check) != CheckVerdict::Passed;
        if (!junit_.empty())
            tryOutput(call, [&] { writeFile(junit_, junitXml(study, check, watch.seconds())); });
        if (!report_.empty())
            tryOutput(call, [&] { writeReport(study, result); });
        return report;
    }

    void writeReport(const Study& study, const Experiment& result) const {
        const Project project{.study = study.request, .hashes = result.hashes, .experiments = {result}};
        const std::string title = "Check of " + modelTitle(study.request);
        withFonts([&] {
            writeFile(report_, htmlReport(title, project, study, {}, {sectionOf(project, result, study)}));
        });
    }

    std::string report_;
    std::string junit_;
    std::vector<std::string> storedRequirements_;
    std::optional<QTemporaryDir> unpacked_;
};

} // namespace

void addCommandsOf(CheckKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<CheckCommand>());
}

} // namespace jostle
