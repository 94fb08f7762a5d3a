#include "experiments/sample_set.h"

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
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    const RandomKey key = RandomKey(0).with("order");
    for (size_t i = count; i > 1; --i)
        std::swap(order[i - 1], order[static_cast<size_t>(key.uniform(i) * static_cast<double>(i))]);
    return order;
}

} // namespace jostle
