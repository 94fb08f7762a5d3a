#pragma once

#include "data/labels/labels.h"
#include "data/sets/image_store.h"

#include <cmath>

namespace jostle {

/// Samples with their labels. Both are addressed by a sample's index in the store.
struct Examples {
    std::shared_ptr<const ImageStore> store;
    /// Each head has a list of labels, which is empty if the head has none.
    std::vector<Labels> labels;
    /// An attack keeps each of a table's features within these bounds. They are empty if there are none.
    std::vector<float> lows;
    std::vector<float> highs;

    /// Returns NaN if the sample has no label for this head.
    float label(size_t head, size_t sample) const {
        return labels[head].empty() ? NAN : labels[head][sample];
    }
};

} // namespace jostle
