#pragma once

#include "experiments/common/kind.h"
#include "experiments/common/sample_scores.h"
#include "experiments/training/training_job.h"
#include "study/statistics.h"
#include "training/metrics.h"

namespace jostle {

/// The model after a round, or after an epoch of plain training. Its lists are by head.
struct Stage {
    std::vector<HeadResult> heads;      ///< These are measured on the test data.
    std::vector<double> trainingLosses; ///< A loss is NaN for a head that took no part.
    size_t clients = 0;                 ///< This many returned an update.
    /// This is the range of each of `HeadResult::values` among those clients, on their own samples.
    std::vector<std::map<std::string, Interval>> spread;
    std::vector<HeadResult> baseline; ///< These are the centralised model's results, if there is one.

    /// Whether the stage has results, and each of its lists is empty or has an entry for each of `count`
    /// heads.
    bool fitsHeads(size_t count) const {
        const auto fits = [count](const auto& list) { return list.empty() || list.size() == count; };
        return !heads.empty() && fits(heads) && fits(trainingLosses) && fits(spread) && fits(baseline);
    }
};

struct TrainingRun {
    std::vector<Stage> stages; ///< The first is the start.
    WeightSet weights;         ///< These are the weights after the last stage.
    std::string divergence;    ///< This says why the run ended early, if it did.
    size_t resumedAfter = 0;
    double done = 0;
    /// These two count from the start or the resumption. The time includes scoring and checkpoints.
    size_t samplesTrained = 0;
    double seconds = 0;
    Warnings warnings;
    /// For each head, these say which test samples the last stage got right.
    std::vector<SampleScores> scores;
    std::optional<PrivacySpent> privacy; ///< It has an ε for each stage.

    bool isEmpty() const { return stages.empty(); }
    void forgetScores() { scores.clear(); }
    double samplesPerSecond() const { return static_cast<double>(samplesTrained) / std::max(seconds, 1e-9); }
};

/// The observer also hears of each of the first stages as it is finished. Ranks other than the leader only
/// train clients, and return nothing.
TrainingRun runTraining(const TrainingJob& job, const Checkpointing& checkpointing = {},
                        const Control& control = {}, const Observer<TrainingRun>& observer = {});

} // namespace jostle
