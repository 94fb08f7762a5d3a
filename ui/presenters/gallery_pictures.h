#pragma once

#include "experiments/gallery/gallery.h"

#include <QImage>

/// The pictures of a gallery's pairs. Each is one image file, with the original beside the adversarial image.
/// The larger the set, the smaller they are. For a row of a table, the file also notes its most changed
/// features.
namespace jostle {

/// Makes a picture for the screen. It is not compressed, which would take longer than a small model's attack.
std::string shownPicture(const Study& study, const Comparison& comparison);

/// Makes a PNG for an experiment file.
std::string storedPicture(const Study& study, const Comparison& comparison);

/// Makes a PNG for one of a few examples, whose size doesn't depend on that of the set.
std::string examplePicture(const Study& study, const Comparison& comparison);

/// Turns those pictures of the gallery that were made for the screen into PNGs.
void compressPictures(const Study& study, Gallery& gallery);

/// Returns the original and the adversarial image, which are null if the file is damaged.
std::pair<QImage, QImage> unpackPair(const std::string& picture);

struct FeatureChange {
    size_t feature = 0;
    float original = 0;
    float change = 0;
};

constexpr size_t mostNotedChanges = 4;

/// Returns the changes that are noted in a row's picture, with the largest first. Older files note none.
std::vector<FeatureChange> notedChanges(const std::string& picture);

} // namespace jostle
