#include "attacks/norms/ball.h"

#include "kernels/kernels.h"

#include <cmath>

namespace jostle {

Distance distanceBetween(std::span<const float> first, std::span<const float> second) {
    const kernels::Difference difference = kernels::difference(first, second);
    return {difference.largest, std::sqrt(difference.sumOfSquares),
            -10 * std::log10(difference.sumOfSquares / static_cast<double>(first.size()))};
}

} // namespace jostle
