#include "study/sample_set.h"

#include "core/random.h"

#include <cmath>
#include <numeric>

namespace jostle {

std::optional<float> SampleSet::label(size_t head, size_t sample) const {
    if (!isLabelled(head) || std::isnan(labels[head][first + sample]))
        return std::nullopt;
    return labels[head][first + sample];
}

std::vector<size_t> SampleSet::spreadOrder() const {
    return RandomKey(0).with("order").permutation(count);
}

} // namespace jostle
