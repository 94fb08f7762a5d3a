#include "results/result_commands.h"

#include "io/text.h"
#include "results/run_plan.h"

#include <algorithm>

namespace jostle {
namespace {

using RunPointers = std::vector<const Experiment*>;

/// A command needs the flag that sets labels aside only for a run that had to go without them.
StudyRequest asTyped(StudyRequest request, const Experiment& run) {
    request.dropUnfitLabels = std::ranges::count(run.warnings(), "unlabelled", &Warning::code) > 0;
    return request;
}

void addFieldsOf(CommandLine& line, StudyRequest request, bool thoseOfAModel) {
    StudyRequest defaults;
    Fields fields = fieldsOf(request);
    std::erase_if(fields, [&](const Field& field) { return isOfAModel(field) != thoseOfAModel; });
    line.addFields(fields, fieldsOf(defaults));
}

CommandLine compareLine(const std::vector<NamedModel>& models, const Experiment& first,
                        const CommandLine::IsTemporary& isTemporary) {
    CommandLine line("compare", isTemporary);
    StudyRequest shared = asTyped(models.front().study, first);
    for (const NamedModel& model : models) {
        addFieldsOf(line, model.study, true);
        if (!model.name.empty())
            line.addFlag("name", model.name);
        if (shared.data.empty())
            shared.data = model.study.data;
    }
    addFieldsOf(line, shared, false);
    return line;
}

/// Returns the one line for runs that are each of some attacks on each of some models, if they are that.
std::optional<CommandLine> lineForAttacks(const RunPointers& runs,
                                          const CommandLine::IsTemporary& isTemporary) {
    const auto* first = runs.front()->as<CurveKind>();
    if (first == nullptr || first->request.subject || first->request.target || runs.size() == 1)
        return std::nullopt;
    std::vector<NamedModel> models;
    std::vector<std::string> attacks;
    std::vector<std::pair<StudyRequest, std::string>> pairs;
    for (const Experiment* run : runs) {
        AttackCurveRequest request = run->as<CurveKind>()->request;
        const std::string attack = std::exchange(request.attack.name, first->request.attack.name);
        const bool hasUsualSettings = request.attack.settings.empty();
        const StudyRequest onFirstSamples = onSameSamples(runs.front()->study, run->study);
        StudyRequest own = run->study;
        own.data = onFirstSamples.data;
        const bool isOnFirstSamples = own == onFirstSamples && dataPathsOf(own) == dataPathsOf(run->study);
        if (request != first->request || !hasUsualSettings || !isOnFirstSamples ||
            std::ranges::count(pairs, std::pair(run->study, attack)) > 0)
            return std::nullopt;
        pairs.emplace_back(run->study, attack);
        if (std::ranges::count(models, run->study, &NamedModel::study) == 0)
            models.push_back({run->listing.value_or(Listing()).modelName, run->study});
        if (std::ranges::count(attacks, attack) == 0)
            attacks.push_back(attack);
    }
    if (models.size() * attacks.size() != runs.size())
        return std::nullopt;
    CommandLine line = compareLine(models, *runs.front(), isTemporary);
    line.addFlag("attack", join(attacks, ",")).addFlag("norm", first->request.attack.norm->name());
    AttackCurveRequest request = first->request;
    AttackCurveRequest defaults;
    Fields rest = fieldsOf(request);
    std::erase_if(rest, [](const Field& field) { return field.flag == "attack" || field.flag == "norm"; });
    line.addFields(rest, fieldsOf(defaults));
    return line;
}

CommandLine lineForRun(const Experiment& run, const Study& open,
                       const CommandLine::IsTemporary& isTemporary) {
    if (run.study == open.request)
        return CommandLine::of(run, open, isTemporary);
    CommandLine line(run.command(), isTemporary);
    line.addRun(run, asTyped(run.study, run));
    return line;
}

} // namespace

std::vector<CommandLine> commandsOfRuns(const RunPointers& runs, const Study& open,
                                        const CommandLine::IsTemporary& isTemporary) {
    if (const auto* transfer = runs.front()->as<TransferKind>()) {
        const TransferRequest& request = transfer->request;
        CommandLine line = compareLine(request.models, *runs.front(), isTemporary);
        return {
            line.add(AttackCurveRequest{request.attack, request.eps, request.seed}).addSwitch("transfer")};
    }
    if (const std::optional<CommandLine> line = lineForAttacks(runs, isTemporary))
        return {*line};
    std::vector<CommandLine> lines;
    for (const Experiment* run : runs)
        lines.push_back(lineForRun(*run, open, isTemporary));
    return lines;
}

} // namespace jostle
