#include "cli/command.h"

#include "settings/setting_fields.h"
#include "study/assumptions.h"
#include "study/hub_models.h"
#include "study/source_files.h"

#include <algorithm>

namespace jostle {

void StudyCommand::readFlags(const Arguments& arguments) {
    parseFields(fieldsOf(options_), arguments, nullptr);
    readOwnFlags(arguments, nullptr);

    Words flags;
    std::ranges::transform(ownFields(), std::back_inserter(flags), &Field::flag);
    unusedSettings_ = unusedAssignments(name, options_.assignments, flags);
}

Warnings unusedAssignments(const std::string& command, const Words& assignments, const Words& flags) {
    Warnings warnings;
    for (const std::string& word : assignments)
        if (const std::string group = Assignment::parse(word).group; std::ranges::count(flags, group) == 0)
            warnings.push_back({"unused-setting", fmt::format("\"{}\" has no {}, so --set {} is not used.",
                                                              command, group, word)});
    return warnings;
}

Report StudyCommand::run(Invocation& call) {
    const Study study = openTogether(studyRequest(call.arguments()), call);
    readOwnFlags(call.arguments(), &study);
    Report report = runOn(study, call);
    append(report.warnings, unusedSettings_);

    return report;
}

Report StudyCommand::startReport(const Study& study, const Invocation& call) const {
    Report report = reportOn(study, name);
    report.settings["seed"] = options_.seed;
    report.settings["precision"] = nameOf(options_.precision);
    if (call.arguments().has("precision") && call.arguments().text("precision") != nameOf(options_.precision))
        report.warnings.push_back({"precision-unavailable", "This processor has no bf16, so fp32 is used."});
    return report;
}

Study openTogether(StudyRequest request, const Invocation& call, const Study* lender) {
    if (request.threads == 0 && call.ranks.count() > 1)
        request.threads = call.ranks.cores();
    if (isHubName(request.model)) {
        ProgressLine download(call.onProgress);
        const auto shouldStop = [&] {
            call.control.checkpoint();
            return false;
        };
        const auto show = [&](const std::string& activity, double) { download.show(activity); };
        if (call.leads())
            fetchHubModel(request.model, Control(shouldStop, show));
        // The other ranks wait here until the leader has the model.
        std::string nothing;
        call.ranks.broadcast(nothing);
    }
    Study study = openStudy(request, call.control, lender);
    if (call.output.strict)
        refuseGuesses(study.assumptions);
    for (const std::string& path : call.outputPaths)
        protectSources(study, path);
    return study;
}

} // namespace jostle
