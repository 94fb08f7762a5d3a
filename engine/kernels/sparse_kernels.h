#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// The vector loops of attacks that change few values.
namespace jostle::kernels {

/// The range of each value. Where the lists are empty, `low` and `high` hold for all values.
struct Limits {
    std::span<const float> lows;
    std::span<const float> highs;
    float low = 0;
    float high = 0;
};

struct PartialSum {
    double sum = 0;
    size_t count = 0;
};

/// Returns the sum of |first − second|.
double sumOfGaps(std::span<const float> first, std::span<const float> second);
float largestMagnitude(std::span<const float> values);

/// Sums and counts the amounts whose keys are greater than `threshold` in magnitude.
PartialSum sumAbove(std::span<const float> keys, std::span<const float> amounts, float threshold);

/// Zeroes the amounts whose keys are not greater than `low` in magnitude. Of the others, it appends to
/// `places` those whose keys are at most `high`.
void dropUpTo(std::span<const float> keys, std::span<float> amounts, float low, float high,
              std::vector<size_t>& places);

/// Moves each value of `point` by `threshold` towards `centre` but not past it, and then into its limits. The
/// sum is the L1 distance of `out` from `centre`. The count is of the values that ended at neither.
PartialSum softThreshold(std::span<const float> point, std::span<const float> centre, float threshold,
                         const Limits& limits, std::span<float> out);

/// Zeroes the values that are less than `threshold` in magnitude.
void hardThreshold(std::span<float> values, float threshold);

/// Fills `spreads` with what Adam divides its step by: √(`correction` · variance) + 1e-8.
void adamSpreads(std::span<const float> variance, float correction, std::span<float> spreads);

/// Moves each value by `scale` · spread of the way to its target, and then by `threshold` · weight towards 0
/// but not past it. That is a step of proximal descent on a weighted L1 penalty, in Adam's metric.
void proximalStep(std::span<float> values, std::span<const float> targets, std::span<const float> spreads,
                  float scale, std::span<const float> weights, float threshold);

/// Adds the gradient of `weight` · Σ x² / (x² + σ), a smooth count of the values that are not 0, to `slopes`.
void addSlopeOfCount(std::span<const float> values, float sigma, float weight, std::span<float> slopes);

/// Says how far each value of `point` can go along the sign of `direction`, up to `most`. A direction of zero
/// or NaN has no room.
void roomAlong(std::span<const float> point, std::span<const float> direction, const Limits& limits,
               float most, std::span<float> room);

/// Moves each value of `point` by its length, along the sign of `direction`.
void moveAlong(std::span<float> point, std::span<const float> direction, std::span<const float> lengths);

} // namespace jostle::kernels
