#pragma once

#include "experiments/explorer.h"

namespace jostle {

/// The smallest round ε found at which the request succeeds, to about 1%: 0 if it does without an attack,
/// and none if it holds far past the end of `grid`.
std::optional<double> findSmallestEps(Explorer& explorer, ComparisonRequest request, std::vector<double> grid,
                                      const StepHook& onStep);

} // namespace jostle
