#pragma once

#include "settings/stored_keys.h"

#include <memory>

namespace jostle {

/// This has, for each sample of a set, the share of the trials in which it counted towards a value. It is NaN
/// for a sample that was left out. Results are often copied, so they share these.
using SampleScores = std::shared_ptr<const std::vector<float>>;

inline SampleScores sharedScores(std::vector<float> scores) {
    return std::make_shared<const std::vector<float>>(std::move(scores));
}

/// The key is left out while there are no scores, so that such a file keeps its older version.
template <class Io>
void storeScores(Io& io, const std::string& key, SampleScores& scores) {
    if (!Io::reads && !scores)
        return;
    std::vector<float> values = scores ? *scores : std::vector<float>();
    io(key, Packed<std::vector<float>>{values});
    if (Io::reads && !values.empty())
        scores = sharedScores(std::move(values));
}

} // namespace jostle
