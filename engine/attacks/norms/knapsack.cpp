#include "attacks/norms/knapsack.h"

#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <vector>

namespace jostle {
namespace {

/// A threshold for the keys, with the amounts above it.
struct KeyCut {
    float threshold = 0;
    kernels::PartialSum above;
};

/// Positive floats are ordered as their bits are, so a bisection by this ends within 31 rounds.
float halfwayInBits(float low, float high) {
    return std::bit_cast<float>((std::bit_cast<uint32_t>(low) + std::bit_cast<uint32_t>(high)) / 2);
}

} // namespace

void takeLargest(std::span<const float> keys, std::span<float> amounts, double budget) {
    // Vector passes narrow down where the budget runs out, so that only a few keys need sorting.
    constexpr size_t fewEnough = 16;
    KeyCut low{0, kernels::sumAbove(keys, amounts, 0)};
    KeyCut high = low.above.sum <= budget ? low : KeyCut{INFINITY};
    while (low.above.count - high.above.count > fewEnough) {
        const float threshold = halfwayInBits(low.threshold, high.threshold);
        if (threshold == low.threshold)
            break;
        const KeyCut middle{threshold, kernels::sumAbove(keys, amounts, threshold)};
        if (middle.above.sum <= budget)
            high = middle;
        else
            low = middle;
    }

    std::vector<size_t> undecided;
    kernels::dropUpTo(keys, amounts, low.threshold, high.threshold, undecided);
    std::ranges::stable_sort(undecided, std::greater(), [&](size_t i) { return std::abs(keys[i]); });
    double left = budget - high.above.sum;
    for (const size_t i : undecided) {
        const double taken = std::min<double>(amounts[i], left);
        amounts[i] = static_cast<float>(taken);
        left -= taken;
    }
}

void moveToPlaneInL1(std::span<const float> point, std::span<const float> normal, double needed,
                     const Box& box, std::span<float> move) {
    const float sign = needed < 0 ? -1 : 1;
    const auto gain = static_cast<float>(std::abs(needed));
    std::vector<float> direction(point.size());
    kernels::addScaled(direction, sign, normal, direction);
    kernels::roomAlong(point, direction, box.limits(), FLT_MAX, move);
    for (size_t i = 0; i < move.size(); ++i)
        move[i] = std::min(move[i] * std::abs(direction[i]), gain);
    takeLargest(direction, move, gain);
    for (size_t i = 0; i < move.size(); ++i)
        if (move[i] > 0)
            move[i] /= direction[i];
}

} // namespace jostle
