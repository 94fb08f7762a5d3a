#pragma once

#include "core/tensor.h"

#include <algorithm>
#include <optional>

namespace jostle {

/// A sample that is a few channels over many steps of time.
struct SignalShape {
    size_t steps = 0;
    size_t channels = 0;
    bool channelsFirst = false;

    size_t indexOf(size_t step, size_t channel) const {
        return channelsFirst ? channel * steps + step : step * channels + channel;
    }
};

/// Returns nothing unless a model's input has two axes, of which one is short and the other much longer.
inline std::optional<SignalShape> signalShapeOf(const Shape& input) {
    constexpr int64_t mostChannels = 16;
    constexpr int64_t fewestSteps = 16;
    if (input.size() != 2)
        return std::nullopt;
    const auto [channels, steps] = std::minmax(input[0], input[1]);
    if (channels > mostChannels || steps < std::max(fewestSteps, 2 * channels))
        return std::nullopt;
    return SignalShape{static_cast<size_t>(steps), static_cast<size_t>(channels), input[0] < input[1]};
}

} // namespace jostle
