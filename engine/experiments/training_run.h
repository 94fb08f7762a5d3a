#pragma once

#include "experiments/progress.h"
#include "experiments/statistics.h"
#include "experiments/training_job.h"
#include "training/metrics.h"

namespace jostle {

/// The model after a round, or after an epoch of plain training. Its lists are by head.
struct Stage {
    std::vector<HeadResult> heads;      ///< On the test data.
    std::vector<double> trainingLosses; ///< While training; NaN for a head that took no part.
    size_t clients = 0;                 ///< That returned an update.
    /// The lowest and highest of each of `HeadResult::values` among those clients, on their own samples.
    std::vector<std::map<std::string, Interval>> spread;
    std::vector<HeadResult> baseline; ///< Of the centralised model, if there is one.
};

struct TrainingRun {
    std::vector<Stage> stages; ///< The first is the start.
    WeightSet weights;         ///< Of the last stage.
    std::string divergence;    ///< Why it ended early, if it did.
    size_t resumedAfter = 0;
    double done = 0;
    /// Since the start or the resumption. The time includes scoring and checkpoints.
    size_t samplesTrained = 0;
    double seconds = 0;
    Warnings warnings;

    bool isEmpty() const { return stages.empty(); }
};

struct Checkpointing {
    bool enabled = false;
    std::string path; ///< If empty, a file in the user's cache that is named after the job.
    bool resume = false;
    std::string folder; ///< Takes the cache's place, and is never pruned.
};

/// The observer also hears of each of the first stages as it is finished. Ranks other than the leader only
/// train clients, and return nothing.
TrainingRun runTraining(const TrainingJob& job, const Checkpointing& checkpointing = {},
                        const Control& control = {}, const Observer<TrainingRun>& observer = {});

} // namespace jostle
