#include "sites/server_record.h"

#include "experiments/training/checkpoint_format.h"
#include "io/files.h"
#include "io/text.h"
#include "project/project_file.h"

#include <filesystem>
#include <set>

namespace jostle {

ServerRecord::ServerRecord(const ServerPlan& plan)
    : plan_(plan), claim_(plan.checkpointPath), identity_(plan.identity()) {
    if (claim_.isTaken())
        refuse("{} is in use by a server that is still running.", plan.request.experimentPath);
}

std::optional<TrainingState> ServerRecord::load() const {
    const std::string& path = plan_.checkpointPath;
    if (!std::filesystem::exists(path)) {
        for (const std::string& other : {plan_.request.experimentPath, plan_.modelPath})
            if (std::filesystem::exists(other))
                refuse(
                    "{} is there already, and has no checkpoint to go on from. Choose another name for the "
                    "experiment.",
                    other);
        return std::nullopt;
    }
    try {
        auto [identity, state] = decodeCheckpoint(readFile(path));
        std::vector<std::pair<std::string, std::string>> differences;
        std::ranges::set_symmetric_difference(identity, identity_, std::back_inserter(differences));
        std::set<std::string> changed;
        for (const auto& [name, value] : differences)
            changed.insert(name);
        if (!changed.empty())
            refuse(
                "It is from a run that differs in: {}. Choose another name for the experiment to start anew.",
                joinSome({changed.begin(), changed.end()}, 6));
        const auto hasHeads = [&](const Stage& stage) {
            return stage.fitsHeads(plan_.study.classifier.heads.size());
        };
        const auto isLearnedSize = [&](const auto& each) {
            return each.size() == plan_.parameters->learnedSize();
        };
        if (state.stages.empty() || !std::ranges::all_of(state.stages, hasHeads) ||
            state.values.size() != plan_.parameters->size() ||
            !std::ranges::all_of(state.memory, isLearnedSize))
            refuse("It doesn't fit the model.");
        if (state.stages.size() - 1 > plan_.federation.rounds)
            refuse("It is at round {}, past the {} asked for.", state.stages.size() - 1,
                   plan_.federation.rounds);
        return std::move(state);
    } catch (const InputError& error) {
        refuse("Can't resume from {}. {}", path, error.what());
    }
}

void ServerRecord::store(const TrainingState& state) const {
    writeFile(plan_.checkpointPath, encodeCheckpoint(identity_, state, encodeStages(state.stages)));
}

void ServerRecord::publish(std::span<const float> values, const TrainingResult& result) const {
    const ServerRequest& request = plan_.request;
    writeFile(plan_.modelPath, plan_.modelWith(values));

    StudyRequest trained{.model = plan_.modelPath};
    takeModelReading(request.study, trained);
    const Experiment run{
        .study = trained,
        .run = Run<TrainingKind>{{.settings = request.training, .sites = request.sites}, result},
        .pin = fmt::format("{} at {}", plan_.strategy().title, joinSome(request.sites)),
        .listing = Listing(),
        .assumptions = plan_.assumptions};
    trained.data = request.study.data;
    trained.labelColumns = request.study.labelColumns;
    trained.labelOffset = request.study.labelOffset;
    trained.reading = request.study.reading;
    writeProject({.study = trained, .screen = {{"pages", "Results"}}, .experiments = {run}},
                 request.experimentPath);
}

} // namespace jostle
