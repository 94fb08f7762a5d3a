#pragma once

#include "data/images/image_headers.h"

#include <opencv2/core/mat.hpp>

#include <string>
#include <string_view>

/// TIFF files, which libtiff decodes.
namespace jostle {

bool isTiff(std::string_view bytes);

ClaimedSize claimedTiffSize(std::string_view bytes);

struct DecodedTiff {
    /// These are grey or blue, green and red, and then the alpha if there is one, as OpenCV has them. They
    /// are empty if the file is damaged.
    cv::Mat pixels;
    int orientation = 1; ///< This is numbered as in EXIF, and has not been applied.
};

/// Decodes the file's first image. A kind of image that Jostle can't use is refused under `name`.
DecodedTiff decodeTiff(std::string_view bytes, const std::string& name);

} // namespace jostle
