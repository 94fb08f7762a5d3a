#include "cli/experiment_command.h"

#include "io/text.h"

namespace jostle {

Arguments withImpliedIndex(Arguments arguments) {
    if (arguments.has("input") && !arguments.has("data") && !arguments.has("index"))
        arguments.set("index", {"0"});
    return arguments;
}

void ExperimentCommand::readOwnFlags(const Arguments& arguments, const Study* study) {
    parseFields(ownFields(), withImpliedIndex(arguments), study);
}

Report ExperimentCommand::runOn(const Study& study, Invocation& call) {
    experiment_.study = study.request;
    Report report = runExperiment(study, call);
    if (!suggestedFlags_.empty())
        report.summary.push_back(
            fmt::format("Values that suit the model were chosen for {}.", join(suggestedFlags_, " and ")));
    noteResumption(report, call, resuming_);
    return report;
}

Report ExperimentCommand::runExperiment(const Study& study, Invocation& call) {
    completeRequest(study, call);
    Report report = reportSettings(study, call);
    const Experiment result = compute(experiment_, study, call, report);
    if (call.leads())
        describe(report, study, result);
    return report;
}

void ExperimentCommand::completeRequest(const Study& study, const Invocation& call, const Words& stated) {
    for (const Field& field : experiment_.fields()) {
        if (field.suggest && !call.arguments().has(field.flag) &&
            std::ranges::count(stated, field.flag) == 0) {
            field.suggest(study, call.control);
            suggestedFlags_.push_back("--" + field.flag);
        }
    }
    experiment_.load(study, call.control);
    experiment_.validate(study);
}

Report ExperimentCommand::reportSettings(const Study& study, const Invocation& call) {
    Report report = startReport(study, call);
    echoFields(experiment_.fields(), report.settings);
    const Arguments& arguments = call.arguments();
    if (arguments.has("mask"))
        report.settings["mask"] = arguments.text("mask");
    if (arguments.has("steps") && !report.settings.contains("attack.steps")) {
        const Attack& attack = attackNamed(report.settings["attack"].get<std::string>());
        report.warnings.push_back(
            {"unused-setting", attack.title + " has a fixed number of steps, so --steps is not used."});
    }
    return report;
}

Experiment ExperimentCommand::compute(Experiment experiment, const Study& study, Invocation& call,
                                      Report& report) {
    // Hashing reads every sample, so it is done only for a journal, and only once.
    if (experiment.isShared()) {
        if (!hashes_)
            hashes_ = experiment.ownFingerprint(call.control);
        if (!hashes_)
            hashes_ = fingerprintOf(study, call.control);
        experiment.hashes = *hashes_;
    }
    return follow(experiment, study, call, resuming_, report);
}

} // namespace jostle
