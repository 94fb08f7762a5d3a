#pragma once

#include "experiments/explorer.h"

namespace jostle {

/// The image on the 8-bit grid that is nearest to `adversarial` and within ε of `original`.
Image roundWithinEps(const Image& original, const Image& adversarial, Norm norm, double eps);

/// How an adversarial image is to be stored.
struct Encoding {
    bool sourceSize = false;
    std::optional<int> jpegQuality; ///< Else it is a PNG.

    std::string encode(const Image& image) const;
};

struct GridResult {
    std::shared_ptr<const Image> original; ///< At the size that is stored.
    Image image;                           ///< For the encoder: on the grid, and within ε.
    bool success = false;                  ///< After decoding, on the loaded weights.
    bool unroundedSuccess = false;
};

/// Rounds the comparison's adversarial image, or for the source's size attacks again through the resize.
/// If storing undoes a success, it searches on through the rounding and the compression.
GridResult searchGrid(Explorer& explorer, const Comparison& comparison, const Encoding& encoding,
                      const Control& control);

} // namespace jostle
