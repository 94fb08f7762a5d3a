#pragma once

#include "core/control.h"
#include "model/classifier.h"
#include "training/examples.h"
#include "training/metrics.h"

namespace jostle {

/// Runs weight sets over labelled samples, in inference mode and on all threads.
class Scorer {
public:
    /// `classifier` and `tasks` must outlive the scorer.
    Scorer(const Classifier& classifier, const std::vector<HeadTask>& tasks, int threads);

    /// Returns each head's outcomes, with a place for each of `samples`.
    std::vector<HeadOutcomes> run(const WeightSet& weights, const Examples& examples,
                                  std::span<const size_t> samples, const Control& control);
    /// Returns each head's metrics over all of `samples`.
    std::vector<HeadResult> score(const WeightSet& weights, const Examples& examples,
                                  std::span<const size_t> samples, const Control& control);

private:
    const Classifier& classifier_;
    const std::vector<HeadTask>& tasks_;
    std::vector<std::unique_ptr<Session>> sessions_;
};

} // namespace jostle
