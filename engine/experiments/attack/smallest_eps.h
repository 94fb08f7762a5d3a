#pragma once

#include "experiments/common/explorer.h"

namespace jostle {

/// Finds the smallest round ε at which the request succeeds, to about 1%. It returns 0 if the request
/// succeeds without an attack, and nothing if the image holds far past the end of `grid`.
std::optional<double> findSmallestEps(Explorer& explorer, ComparisonRequest request, std::vector<double> grid,
                                      const StepHook& onStep);

} // namespace jostle
