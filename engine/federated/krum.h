#pragma once

#include <functional>
#include <span>
#include <vector>

namespace jostle {

/// Returns the client whose squared distances to its `neighbours` nearest others have the smallest sum. The
/// clients lie around `centre`, and one that isn't finite is infinitely far from all. `onProgress` gets the
/// share that is done, and may throw to stop the work.
size_t mostCentral(const std::vector<std::vector<float>>& clients, std::span<const float> centre,
                   size_t neighbours, const std::function<void(double)>& onProgress);

} // namespace jostle
