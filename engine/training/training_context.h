#pragma once

#include "model/classifier.h"
#include "noise/noise.h"
#include "training/augmentation.h"
#include "training/parameters.h"
#include "training/recipe.h"
#include "training/task.h"

namespace jostle {

/// The weight noise that a model trains under.
struct TrainingNoise {
    NoiseChoice choice;
    double level = 0;

    bool isOn() const { return level != 0; }
    /// Returns a text such as "Gaussian at 30%".
    std::string title() const { return choice.title() + " at " + choice.model().unit.format(level); }

    bool operator==(const TrainingNoise&) const = default;
};

/// Training on IBP's bounds, mixed with the adversarial loss (MTL-IBP).
struct CertifiedTraining {
    double eps = 0;
    double share = 0.5; ///< IBP's loss has this share of the whole.

    bool isOn() const { return eps > 0; }
    bool operator==(const CertifiedTraining&) const = default;
};

/// What all the trainers of one run have in common. It never changes, so threads share it.
struct TrainingContext {
    Classifier classifier;
    std::vector<HeadTask> tasks; ///< Each head has one.
    Parameters parameters;
    Recipe recipe;
    size_t totalEpochs = 1; ///< The learning rate's schedule spans this many epochs.
    uint64_t seed = 0;
    TrainingNoise weightNoise;
    Augmentation augmentation;
    CertifiedTraining certified;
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
