#pragma once

#include "experiments/explorer.h"

namespace jostle {

/// The adversarial image on the 8-bit grid, as near as it can be while staying within ε.
Image roundWithinEps(const Comparison& comparison);

/// A saved file, read back and classified on the loaded weights.
struct SavedImage {
    Prediction prediction;
    bool success = false;
    Distance distance;

    /// The attack succeeded until it was rounded to 8 bits.
    bool undone = false;

    /// If it was undone: the smallest ε found whose 8-bit image succeeds.
    std::optional<double> survivingEps;
    Warnings warnings;
};

/// Writes a PNG, or the unrounded values in the model's layout if `path` ends in .npy.
SavedImage saveAdversarial(Explorer& explorer, const Comparison& comparison, const std::string& path,
                           const Control& control = {});

/// Mid-grey plus the change, magnified to fill the range.
struct Perturbation {
    Image picture;
    double magnification;
};

Perturbation perturbationOf(const Comparison& comparison);
void savePerturbation(const Comparison& comparison, const std::string& path);

/// Refuses to write over the study's model, class list or images.
void protectSources(const Study& study, const std::string& path);

/// Refuses a path that `saveAdversarial` can't write, so that this is known before the attack runs.
void checkAdversarialPath(const Study& study, const std::string& path);

} // namespace jostle
