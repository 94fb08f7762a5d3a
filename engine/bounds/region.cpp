#include "bounds/region.h"

#include <algorithm>
#include <cmath>

namespace jostle {

Region Region::around(std::span<const float> sample, double eps, bool isL2, std::span<const float> lowest,
                      std::span<const float> highest) {
    // An attack's own arithmetic may overshoot ε by a rounding, and a proof has to cover that too.
    const double radius = eps * (1 + 1e-6);
    Region region{.centre = {sample.begin(), sample.end()}};
    if (isL2)
        region.l2Radius = radius;
    region.lows.reserve(sample.size());
    region.highs.reserve(sample.size());
    for (size_t i = 0; i < sample.size(); ++i) {
        const double reach = eps > 0 ? radius + 2e-7 * (std::abs(sample[i]) + radius) : 0;
        region.lows.push_back(
            std::min(std::max(static_cast<float>(sample[i] - reach), lowest[i]), sample[i]));
        region.highs.push_back(
            std::max(std::min(static_cast<float>(sample[i] + reach), highest[i]), sample[i]));
    }
    return region;
}

} // namespace jostle
