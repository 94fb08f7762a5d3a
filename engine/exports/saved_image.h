#pragma once

#include "experiments/common/explorer.h"
#include "study/source_files.h"

namespace jostle {

struct ExportOptions {
    /// The image keeps the source's size and alpha, and ε is measured on its pixels.
    bool sourceSize = false;
    int jpegQuality = 90;
    /// If no stored image holds, a larger ε is looked for. Stopping that search keeps the verdict.
    bool suggestEps = true;
    std::function<void()> onSuggesting;
};

/// A saved file, read back and classified on the loaded weights.
struct SavedImage {
    Prediction prediction;
    bool success = false;
    Distance distance;
    /// For a JPEG, this is the distance of the image that the encoder was given.
    std::optional<Distance> encoderDistance;
    /// The attack succeeded, but no stored image was found that does.
    bool undone = false;
    /// If the success was undone, this is the smallest ε found whose stored image succeeds.
    std::optional<double> survivingEps;
    Warnings warnings;
};

/// Writes a PNG or a JPEG, or the unrounded values in the model's layout if `path` ends in .npy.
SavedImage saveAdversarial(Explorer& explorer, const Comparison& comparison, const std::string& path,
                           const ExportOptions& options = {}, const Control& control = {});

/// Returns "fools the model", "misses the target" and so on.
std::string describeOutcome(const Goal& goal, bool success);

/// Mid-grey plus the change, magnified to fill the range.
struct Perturbation {
    Image picture;
    double magnification;
};

Perturbation perturbationOf(const Comparison& comparison);
/// Refuses a format that `savePerturbation` can't write.
void checkPerturbationFormat(const std::string& path);
void savePerturbation(const Comparison& comparison, const std::string& path);

/// Refuses a format that `saveAdversarial` can't write, so that this is known before the attack runs.
void checkAdversarialFormat(const Study& study, const std::string& path, const ExportOptions& options);

/// Refuses to store a corrupted image at another size than the one at which it was corrupted.
void checkCorruptedSize(const CorruptionChoice& corruption, const ExportOptions& options);

/// Refuses to store these samples at their sources' size if that takes more memory than is left. As many as
/// `atOnce` of them are stored side by side.
void checkRoomForSources(const Study& study, const std::vector<size_t>& samples, size_t atOnce = 1);

} // namespace jostle
