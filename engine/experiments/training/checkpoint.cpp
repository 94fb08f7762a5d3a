#include "experiments/training/checkpoint.h"

#include "experiments/training/checkpoint_format.h"
#include "io/digest.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace jostle {
namespace {

std::filesystem::path checkpointFolder(const std::string& chosen = {}) {
    return chosen.empty() ? std::filesystem::path(cacheFolder()) / "jostle" / "checkpoints"
                          : std::filesystem::path(chosen);
}

/// Keeps the newest few, and always the very newest.
void pruneCache() {
    constexpr size_t mostFiles = 16;
    constexpr uintmax_t mostBytes = uintmax_t{2} << 30;
    std::error_code ignored;
    std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::directory_entry>> files;
    for (const auto& entry : std::filesystem::directory_iterator(checkpointFolder(), ignored))
        if (entry.path().extension() == ".checkpoint" || entry.path().extension() == ".part")
            files.emplace_back(entry.last_write_time(ignored), entry);
    std::ranges::sort(files, std::greater());
    uintmax_t bytes = 0;
    for (size_t index = 1; index < files.size(); ++index) {
        bytes += files[index].second.file_size(ignored);
        if (index >= mostFiles || bytes > mostBytes)
            std::filesystem::remove(files[index].second, ignored);
    }
}

bool isPresent(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}

} // namespace

Checkpoints::Checkpoints(const TrainingJob& job, Checkpointing options)
    : options_(std::move(options)), cached_(options_.path.empty()) {
    if (!options_.enabled)
        return;
    identity_ = job.identity();
    if (cached_) {
        openCached(job);
        claimCached();
    } else {
        openNamed(job);
    }
    storedStage_ = stored_ ? stored_->stages.size() - 1 : 0;
    if (!options_.resume)
        stored_.reset();
    else if (!stored_)
        warnings_.push_back(
            {"nothing-to-resume", "There is no checkpoint of this run, so it starts from the beginning."});
}

void Checkpoints::openNamed(const TrainingJob& job) {
    claim_.emplace(options_.path);
    if (claim_->isTaken())
        refuse("{} is in use by a job that is still running.", options_.path);
    if (!isPresent(options_.path))
        return;
    if (!options_.resume)
        refuse("{} is there already. Go on from it (--resume), or choose another name.", options_.path);
    try {
        stored_ = read(job);
    } catch (const InputError& error) {
        refuse("Can't resume from {}. {}", fileName(options_.path), error.what());
    }
    if (stored_->stages.size() - 1 > job.length())
        refuse("{} is at {} {}, past the {} asked for.", fileName(options_.path), job.stageNoun(),
               stored_->stages.size() - 1, job.length());
}

void Checkpoints::openCached(const TrainingJob& job) {
    Digest digest;
    for (const auto& [name, value] : identity_)
        digest.add(name).add(value);
    // A longer run of the same job keeps its file, and this one gets another.
    for (const std::string& name : {digest.hex(), fmt::format("{}-{}", digest.hex(), job.length())}) {
        options_.path = (checkpointFolder(options_.folder) / (name + ".checkpoint")).string();
        try {
            stored_ = read(job);
        } catch (const InputError&) {
            stored_.reset();
        }
        if (!stored_ || stored_->stages.size() - 1 <= job.length())
            return;
        stored_.reset();
    }
}

/// The user has not chosen this file, so a run that finds it in use goes on without keeping its state.
void Checkpoints::claimCached() {
    std::error_code ignored;
    std::filesystem::create_directories(checkpointFolder(options_.folder), ignored);
    claim_.emplace(options_.path);
    if (!claim_->isTaken())
        return;
    options_.enabled = false;
    warnings_.push_back({"checkpoint-failed", "No checkpoint was kept. Another run of the same job is using "
                                              "it; --checkpoint gives this one a file of its own."});
}

TrainingState Checkpoints::read(const TrainingJob& job) const {
    auto [identity, state] = decodeCheckpoint(readFile(options_.path));
    std::vector<std::string> changed;
    for (const auto& [name, value] : identity)
        if (!identity_.contains(name) || identity_.at(name) != value)
            changed.push_back(name.starts_with("head ") ? "the loss or metrics of the " + name : name);
    for (const auto& [name, value] : identity_)
        if (!identity.contains(name))
            changed.push_back(name);
    if (!changed.empty())
        refuse("It is from a run that differs in: {}.", joinSome(changed, 6));
    const size_t size = job.context.parameters.size();
    const size_t learned = job.context.parameters.learnedSize();
    const auto fits = [&](const Stage& stage) { return stage.fitsHeads(job.context.tasks.size()); };
    if (state.stages.empty() || !std::ranges::all_of(state.stages, fits) || state.values.size() != size ||
        (!state.baseline.empty() && (state.baseline.size() != size || !job.federation.baseline)) ||
        !std::ranges::all_of(state.memory, [&](const auto& each) { return each.size() == learned; }))
        refuse("It doesn't fit the model.");
    return std::move(state);
}

void Checkpoints::store(const TrainingState& state) {
    // A rerun passes through the same states, so a file that is further on stays.
    if (!options_.enabled || state.stages.size() - 1 <= storedStage_)
        return;
    try {
        std::error_code ignored;
        if (cached_)
            std::filesystem::create_directories(checkpointFolder(options_.folder), ignored);
        history_ += encodeStages(std::span(state.stages).subspan(stagesInHistory_));
        stagesInHistory_ = state.stages.size();
        writeFile(options_.path, encodeCheckpoint(identity_, state, history_));
        storedStage_ = state.stages.size() - 1;
        if (cached_ && options_.folder.empty())
            pruneCache();
    } catch (const InputError& error) {
        append(warnings_, {{"checkpoint-failed", fmt::format("No checkpoint was kept. {}", error.what())}});
    }
}

} // namespace jostle
