#pragma once

#include <optional>
#include <span>
#include <vector>

namespace jostle {

/// The samples that a bound holds for: a box, and within it perhaps a ball in L2.
struct Region {
    std::vector<float> lows;
    std::vector<float> highs;
    std::vector<float> centre;
    std::optional<double> l2Radius;

    /// Makes the box of the values within `eps` of the sample's own, and within their limits. A value whose
    /// two limits are equal can't move. The box is rounded outwards, and always holds the sample.
    static Region around(std::span<const float> sample, double eps, bool isL2, std::span<const float> lowest,
                         std::span<const float> highest);
};

} // namespace jostle
