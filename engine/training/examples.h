#pragma once

#include "data/image_store.h"
#include "data/labels.h"

#include <cmath>

namespace jostle {

/// Samples with their labels. Both are addressed by a sample's index in the store.
struct Examples {
    std::shared_ptr<const ImageStore> store;
    std::vector<Labels> labels; ///< By head; empty where a head has none.
    std::vector<float> lows;    ///< What an attack keeps each of a table's features within; empty if nothing.
    std::vector<float> highs;

    /// NaN where it is missing.
    float label(size_t head, size_t sample) const {
        return labels[head].empty() ? NAN : labels[head][sample];
    }
};

} // namespace jostle
