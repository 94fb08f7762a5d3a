#pragma once

#include "experiments/explorer.h"

namespace jostle {

struct ExportOptions {
    bool sourceSize = false; ///< With the source's size and alpha, and ε measured on its pixels.
    int jpegQuality = 90;
    bool suggestEps =
        true; ///< Look for a larger ε if no stored image holds. Stopping that keeps the verdict.
    std::function<void()> onSuggesting;
};

/// A saved file, read back and classified on the loaded weights.
struct SavedImage {
    Prediction prediction;
    bool success = false;
    Distance distance;
    /// Of a JPEG: that of the image which the encoder was given.
    std::optional<Distance> encoderDistance;
    /// The attack succeeded, but no stored image was found that does.
    bool undone = false;
    /// If it was undone: the smallest ε found whose stored image succeeds.
    std::optional<double> survivingEps;
    Warnings warnings;
};

/// Writes a PNG or a JPEG, or the unrounded values in the model's layout if `path` ends in .npy.
SavedImage saveAdversarial(Explorer& explorer, const Comparison& comparison, const std::string& path,
                           const ExportOptions& options = {}, const Control& control = {});

/// "fools the model", "misses the target" and so on.
std::string describeOutcome(const Goal& goal, bool success);

/// Mid-grey plus the change, magnified to fill the range.
struct Perturbation {
    Image picture;
    double magnification;
};

Perturbation perturbationOf(const Comparison& comparison);
void savePerturbation(const Comparison& comparison, const std::string& path);

/// An image in which white may change and black or transparent may not, fitted like the study's images.
std::shared_ptr<const Image> readMask(const Study& study, const std::string& path);

/// Refuses to write over the study's model, class list or images.
void protectSources(const Study& study, const std::string& path);
/// Refuses a format that `saveAdversarial` can't write, so that this is known before the attack runs.
void checkAdversarialFormat(const Study& study, const std::string& path, const ExportOptions& options);

} // namespace jostle
