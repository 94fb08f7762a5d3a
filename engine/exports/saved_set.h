#pragma once

#include "experiments/gallery/gallery.h"
#include "exports/saved_image.h"

namespace jostle {

struct SavedSet {
    size_t images = 0;
    size_t successes = 0; ///< These still fool the model when they are read back.
    double largestLinf = 0;
    double largestL2 = 0;
    double largestL1 = 0;
    size_t largestL0 = 0;
    Warnings warnings;
};

/// Refuses a folder that can't be written, or that holds anything, so that nothing is overwritten or mixed
/// in.
void checkSetFolder(const std::string& folder);

/// Refuses a set that `saveAdversarialSet` can't write, or that doesn't fit in memory.
void checkAdversarialSet(const Study& study, const std::string& extension, const ExportOptions& options);

/// Writes every sample's adversarial image, as `extension` says, and a labels.csv with the true classes.
/// If it is stopped or fails, labels.csv lists the finished part. `onSaved` is called on one worker at a
/// time.
SavedSet saveAdversarialSet(const Study& study, const GalleryRequest& request, const std::string& folder,
                            const std::string& extension, ExportOptions options, const Control& control = {},
                            const ComparisonVisit& onSaved = {});

} // namespace jostle
