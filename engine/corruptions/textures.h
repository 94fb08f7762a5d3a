#pragma once

#include "core/random.h"

#include <opencv2/core.hpp>

namespace jostle {

/// Returns clouds from 0 to 1, by the diamond-square method. The jitter's root falls by `decay` at each
/// halving of the scale, so a greater decay gives smoother clouds.
cv::Mat plasmaTexture(cv::Size size, double decay, const RandomKey& key);

/// Returns feathers of ice on a misted pane, in colour.
cv::Mat frostTexture(cv::Size size, const RandomKey& key);

} // namespace jostle
