#include "model/untrained.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

bool isAllZero(const Tensor& tensor) {
    return std::ranges::all_of(tensor.values, [](float value) { return value == 0; });
}

/// The largest of many uniform values is √3 times their root mean square. Training soon grows longer tails.
bool looksUniform(const Tensor& tensor) {
    double squares = 0;
    double largest = 0;
    for (const double value : tensor.values) {
        squares += value * value;
        largest = std::max(largest, std::abs(value));
    }
    const double ratio = largest / std::sqrt(squares / static_cast<double>(tensor.values.size()));
    return std::abs(ratio - std::sqrt(3.0)) < 0.15;
}

/// Whether the network has such tensors, and all of them pass the test.
bool allPass(const Network& network, Role role, size_t fewestValues, bool (*passes)(const Tensor&)) {
    bool hasAny = false;
    for (size_t index = 0; index < network.weights().size(); ++index) {
        const Tensor& tensor = *network.weights()[index];
        if (network.graph().weights[index].role != role || tensor.values.size() < fewestValues)
            continue;
        if (!passes(tensor))
            return false;
        hasAny = true;
    }
    return hasAny;
}

} // namespace

bool looksUntrained(const Network& network) {
    constexpr size_t enoughToShowAShape = 256;
    return allPass(network, Role::Bias, 1, isAllZero) ||
           allPass(network, Role::Kernel, enoughToShowAShape, looksUniform);
}

} // namespace jostle
