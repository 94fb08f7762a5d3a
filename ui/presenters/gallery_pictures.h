#pragma once

#include "experiments/gallery/gallery.h"

#include <QImage>

/// The pictures of a gallery's pairs. Each is one image file, with the original beside the adversarial image.
/// The larger the set, the smaller they are.
namespace jostle {

/// Makes a picture for the screen. It is not compressed, which would take longer than a small model's attack.
std::string shownPicture(const Study& study, const Comparison& comparison);

/// Makes a PNG for an experiment file.
std::string storedPicture(const Study& study, const Comparison& comparison);

/// Turns those pictures of the gallery that were made for the screen into PNGs.
void compressPictures(const Study& study, Gallery& gallery);

/// Returns the original and the adversarial image, which are null if the file is damaged.
std::pair<QImage, QImage> unpackPair(const std::string& picture);

} // namespace jostle
