#pragma once

#include "attacks/box.h"

#include <span>

namespace jostle {

/// Keeps the amounts whose keys are the largest in magnitude until they add up to `budget`. It cuts the last
/// of them short, and zeroes the others. Of equal keys the first is kept, and a key of 0 or NaN never is.
void takeLargest(std::span<const float> keys, std::span<float> amounts, double budget);

/// Fills `move` with the move within the box, shortest in L1, that changes normal · point by `needed`, or
/// comes nearest to it.
void moveToPlaneInL1(std::span<const float> point, std::span<const float> normal, double needed,
                     const Box& box, std::span<float> move);

} // namespace jostle
