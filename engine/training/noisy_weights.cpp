#include "training/noisy_weights.h"

#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>

namespace jostle {

NoisyWeights::NoisyWeights(const TrainingContext& context) : context_(context) {
    const Network& network = *context.classifier.network;
    for (const size_t index : context.weightNoise.choice.select(network.graph()))
        copies_[index] = network.weights()[index]->values;
}

void NoisyWeights::takePlaces(std::vector<float*>& places) {
    for (auto& [index, copy] : copies_)
        places[index] = copy.data();
}

void NoisyWeights::draw(std::span<const float> values, const RandomKey& key) {
    const TrainingNoise& noise = context_.weightNoise;
    WeightSet weights = context_.parameters.weightsWith(values);
    if (!followsGradient())
        weights =
            NoiseTrial(context_.classifier.network->graph(), weights, noise.choice, key).at(noise.level);
    for (auto& [index, copy] : copies_)
        std::ranges::copy(weights[index]->values, copy.begin());
}

void NoisyWeights::climb(std::span<const float> gradient) {
    for (const Parameters::Slot& slot : context_.parameters.learned()) {
        if (!copies_.contains(slot.weight))
            continue;
        std::vector<float>& copy = copies_.at(slot.weight);
        const std::span<const float> own = gradient.subspan(slot.offset, slot.count);
        const auto factor = static_cast<float>(
            context_.weightNoise.level * std::sqrt(kernels::sumOfSquares(copy) / kernels::sumOfSquares(own)));
        // A tensor without a gradient has no worst direction.
        if (std::isfinite(factor))
            kernels::addScaled(copy, factor, own, copy);
    }
}

} // namespace jostle
