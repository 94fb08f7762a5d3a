#include "noise/noise_model.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

Tensor pruned(Tensor tensor, double share) {
    // The last factor keeps a product such as 0.29 · 100, which is 28.999… in binary, from being rounded
    // down.
    auto count = static_cast<ptrdiff_t>(share * static_cast<double>(tensor.values.size()) * (1 + 1e-12));
    if (count == 0)
        return tensor;
    std::vector<float> magnitudes(tensor.values.size());
    std::ranges::transform(tensor.values, magnitudes.begin(),
                           [](float value) { return std::isnan(value) ? INFINITY : std::abs(value); });
    std::ranges::nth_element(magnitudes, magnitudes.begin() + count - 1);
    const float threshold = magnitudes[static_cast<size_t>(count - 1)];
    // Of those that tie at the threshold, the first go.
    count -= std::ranges::count_if(magnitudes, [&](float magnitude) { return magnitude < threshold; });
    for (float& value : tensor.values) {
        if (std::abs(value) < threshold) {
            value = 0;
        } else if (std::abs(value) == threshold && count > 0) {
            value = 0;
            --count;
        }
    }
    return tensor;
}

} // namespace

NoiseModel pruning() {
    return {.name = "prune",
            .title = "Prune",
            .help = "Sets each tensor's smallest weights to zero.",
            .unit = {.kind = LevelUnit::Kind::Share,
                     .symbol = "p",
                     .meaning = "the share of each tensor that is set to zero",
                     .grid = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99},
                     .most = 1},
            .draw = [](const TensorPtr& tensor, const RandomKey&, const SettingValues&, const TensorPlace&)
                -> TensorNoise { return [tensor](double level) { return pruned(*tensor, level); }; },
            .isRandom = false};
}

} // namespace jostle
