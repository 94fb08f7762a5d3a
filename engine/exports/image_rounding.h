#pragma once

#include "experiments/common/explorer.h"

namespace jostle {

/// Returns the image on the 8-bit grid that is nearest to `adversarial` and within ε of `original`.
Image roundWithinEps(const Image& original, const Image& adversarial, const Norm* norm, double eps);

/// How an adversarial image is to be stored.
struct Encoding {
    bool sourceSize = false;
    std::optional<int> jpegQuality; ///< Without it, the image is a PNG.

    std::string encode(const Image& image) const;
};

struct RoundedImage {
    std::shared_ptr<const Image> original; ///< This has the size that is stored.
    Image image;          ///< The encoder gets this, which is on the 8-bit grid and within ε.
    bool success = false; ///< This is judged after decoding, on the loaded weights.
    bool unroundedSuccess = false;
};

/// Rounds the comparison's adversarial image, or for the source's size attacks again through the resize.
/// If storing undoes a success, it searches on through the rounding and the compression.
RoundedImage roundForStoring(Explorer& explorer, const Comparison& comparison, const Encoding& encoding,
                             const Control& control);

} // namespace jostle
