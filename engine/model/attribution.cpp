#include "model/attribution.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

Tensor gradCamOf(const FeatureMap& layer, const Shape& shape, std::span<const float> features,
                 std::span<const float> gradient) {
    Tensor map = Tensor::filled({layer.height, layer.width}, 0);
    const size_t area = map.values.size();
    const auto channels = static_cast<size_t>(layer.holdsTokens ? shape[2] : shape[1]);
    const size_t firstCell = features.size() - area * channels;
    const auto place = [&](size_t channel, size_t cell) {
        return layer.holdsTokens ? firstCell + cell * channels + channel : channel * area + cell;
    };
    for (size_t channel = 0; channel < channels; ++channel) {
        double sum = 0;
        for (size_t cell = 0; cell < area; ++cell)
            sum += gradient[place(channel, cell)];
        const auto weight = static_cast<float>(sum / static_cast<double>(area));
        for (size_t cell = 0; cell < area; ++cell)
            map.values[cell] += weight * features[place(channel, cell)];
    }
    for (float& value : map.values)
        value = std::isfinite(value) ? std::max(value, 0.0F) : 0;
    return map;
}

} // namespace

Attributor::Attributor(const Classifier& classifier, size_t head, FeatureMap map, int threads)
    : input_(classifier.input()), head_(head), labelSets_(classifier.heads[head].labelSets),
      map_(std::move(map)),
      session_(classifier, {.inputGradient = true, .threads = threads, .watched = map_.value}) {}

Attribution Attributor::attribute(std::span<const float> pixels, int classIndex, const WeightSet& weights) {
    session_.setWeights(weights);
    session_.setInput(0, pixels);
    session_.forward();
    std::vector<float> slopes(session_.logits(head_).size(), 0);
    if (labelSets_) {
        for (size_t label = 0; label < slopes.size(); ++label)
            slopes[label] = labelSets_->has(classIndex, label) ? 1 : 0;
    } else if (slopes.size() == 1) {
        slopes[0] = classIndex == 1 ? 1 : -1;
    } else {
        slopes[static_cast<size_t>(classIndex)] = 1;
    }
    std::vector<float> gradient(pixels.size());
    session_.backward(head_, slopes, gradient);

    Attribution result{.saliency = Tensor::filled({input_.height, input_.width}, 0)};
    for (size_t i = 0; i < gradient.size(); ++i) {
        float& pixel = result.saliency.values[i / static_cast<size_t>(input_.channels)];
        if (std::isfinite(gradient[i]))
            pixel = std::max(pixel, std::abs(gradient[i]));
    }
    const Executor& executor = session_.executor();
    if (!map_.value.empty())
        result.gradCam = gradCamOf(map_, executor.plan().program().watched->shape, executor.watched(),
                                   executor.watchedGradient());
    return result;
}

} // namespace jostle
