#include "noise/noise_model.h"
#include "noise/number_format.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// The values form `channels` groups that each have their own step. Runs of `run` values take turns among
/// them.
Tensor quantised(Tensor tensor, int bits, size_t channels, size_t run) {
    const auto runAt = [&](size_t start) { return std::span(tensor.values).subspan(start, run); };
    std::vector<float> largest(channels, 0);
    for (size_t start = 0; start < tensor.values.size(); start += run) {
        const auto [least, most] = std::ranges::minmax(runAt(start));
        float& own = largest[start / run % channels];
        own = std::max({own, -least, most});
    }
    for (size_t start = 0; start < tensor.values.size(); start += run) {
        const float step = stepFor(largest[start / run % channels], bits);
        for (float& value : runAt(start))
            value = std::rint(value / step) * step;
    }
    return tensor;
}

TensorNoise roundWhole(const TensorPtr& tensor, const RandomKey&, const SettingValues&, const TensorPlace&) {
    return [tensor](double level) {
        return quantised(*tensor, static_cast<int>(level), 1, tensor->values.size());
    };
}

TensorNoise roundChannels(const TensorPtr& tensor, const RandomKey& key, const SettingValues& settings,
                          const TensorPlace& place) {
    // A step for each value of a bias would round nothing.
    if (tensor->shape.size() < 2)
        return roundWhole(tensor, key, settings, place);
    const auto channels = static_cast<size_t>(tensor->shape[place.filterAxis]);
    const auto run = static_cast<size_t>(rowMajorStrides(tensor->shape)[place.filterAxis]);
    return [=](double level) { return quantised(*tensor, static_cast<int>(level), channels, run); };
}

LevelUnit bitsUnit() {
    return {.kind = LevelUnit::Kind::Bits,
            .symbol = "b",
            .meaning = "bits for each weight",
            .grid = {16, 12, 10, 8, 7, 6, 5, 4, 3, 2},
            .least = 2,
            .most = 16};
}

} // namespace

NoiseModel quantisation() {
    return {.name = "quantize",
            .title = "Quantise",
            .help = "Rounds each tensor to evenly spaced values, symmetric about zero.",
            .unit = bitsUnit(),
            .draw = roundWhole,
            .isRandom = false};
}

NoiseModel channelQuantisation() {
    return {.name = "quantize-channel",
            .title = "Quantise by channel",
            .help = "Rounds each output channel to evenly spaced values of its own, symmetric about zero.",
            .unit = bitsUnit(),
            .draw = roundChannels,
            .isRandom = false,
            .sinceVersion = 4};
}

} // namespace jostle
