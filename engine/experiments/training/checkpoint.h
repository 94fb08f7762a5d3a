#pragma once

#include "experiments/training/training_run.h"
#include "io/file_claim.h"
#include "training/trainer.h"

#include <utility>

namespace jostle {

/// All that the next stage of a run depends on, and the stages so far.
struct TrainingState {
    std::vector<Stage> stages;
    std::vector<float> values;
    RuleMemory memory;
    std::vector<float> baseline; ///< The centralised model's values, if there is one.
    Moments moments;             ///< Of plain training, or of the baseline.
    /// This counts, by name, the rounds in which a client diverged and was outvoted, or a site was left out.
    std::map<std::string, size_t> outvoted;
};

/// One job's checkpoint file.
class Checkpoints {
public:
    /// Refuses a named file that is another job's, that a running job uses, or that would be overwritten
    /// without being resumed.
    Checkpoints(const TrainingJob& job, Checkpointing options);

    /// The stage that the file holds; 0 if there is none.
    size_t storedStage() const { return storedStage_; }
    /// What to resume from, if that is wanted and possible. It is handed out once.
    std::optional<TrainingState> load() { return std::exchange(stored_, {}); }
    /// A failure is a warning, since the run itself is worth more.
    void store(const TrainingState& state);
    const Warnings& warnings() const { return warnings_; }

private:
    void openNamed(const TrainingJob& job);
    void openCached(const TrainingJob& job);
    void claimCached();
    TrainingState read(const TrainingJob& job) const;

    Checkpointing options_;
    bool cached_;
    std::optional<FileClaim> claim_;
    std::map<std::string, std::string> identity_;
    std::optional<TrainingState> stored_;
    size_t storedStage_ = 0;
    std::string history_;
    size_t stagesInHistory_ = 0;
    Warnings warnings_;
};

} // namespace jostle
