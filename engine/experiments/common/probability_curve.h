#pragma once

#include "experiments/common/curve.h"
#include "experiments/common/explorer.h"
#include "experiments/common/progress.h"

namespace jostle {

/// Follows the probability of one image's class, and of its rivals, through the comparisons that `requestAt`
/// gives for the `points`.
Curve probabilityCurve(const Study& study, const std::vector<double>& points,
                       const std::function<ComparisonRequest(double)>& requestAt, const Control& control,
                       const Observer<Curve>& observer);

} // namespace jostle
