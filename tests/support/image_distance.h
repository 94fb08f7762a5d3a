#pragma once

#include "data/images/image.h"

#include <cmath>

namespace jostle::testing {

/// Returns the mean distance between two images of one size, in 8-bit levels.
inline double levelsApart(const Image& first, const Image& second) {
    double total = 0;
    for (size_t i = 0; i < first.pixels.size(); ++i)
        total += std::abs(first.pixels[i] - second.pixels[i]);
    return 255 * total / static_cast<double>(first.pixels.size());
}

} // namespace jostle::testing
