#include "attacks/norms/ball.h"

#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <cmath>

namespace jostle {

Distance distanceBetween(std::span<const float> first, std::span<const float> second) {
    const kernels::Difference difference = kernels::difference(first, second);
    return {.linf = difference.largest,
            .l2 = std::sqrt(difference.sumOfSquares),
            .l1 = kernels::sumOfGaps(first, second),
            .l0 = difference.count,
            .psnr = -10 * std::log10(difference.sumOfSquares / static_cast<double>(first.size()))};
}

} // namespace jostle
