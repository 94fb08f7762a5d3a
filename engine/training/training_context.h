#pragma once

#include "model/classifier.h"
#include "training/parameters.h"
#include "training/recipe.h"
#include "training/task.h"

namespace jostle {

/// What all the trainers of one run have in common. It never changes, so threads share it.
struct TrainingContext {
    Classifier classifier;
    std::vector<HeadTask> tasks; ///< By head.
    Parameters parameters;
    Recipe recipe;
    size_t totalEpochs = 1; ///< That the schedule spans.
    uint64_t seed = 0;
};

/// A head's summed loss, and the samples that had a label for it.
struct LossSum {
    double loss = 0;
    size_t samples = 0;

    void operator+=(const LossSum& other) {
        loss += other.loss;
        samples += other.samples;
    }
};

} // namespace jostle
