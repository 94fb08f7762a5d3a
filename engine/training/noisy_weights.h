#pragma once

#include "training/training_context.h"

namespace jostle {

/// The perturbed copies of the chosen tensors, at which a training step takes its gradient. The step then
/// moves the clean ones.
class NoisyWeights {
public:
    /// `context` must outlive this.
    explicit NoisyWeights(const TrainingContext& context);

    /// Points the chosen tensors' places, as `Parameters::placesIn` gives them, to the copies.
    void takePlaces(std::vector<float*>& places);

    /// Whether the noise is the worst case, which needs `climb` after a gradient at the weights of `draw`.
    bool followsGradient() const { return context_.weightNoise.choice.model().draw == nullptr; }

    /// Makes the copies of `values` with fresh noise. For the worst case, they are still clean.
    void draw(std::span<const float> values, const RandomKey& key);
    /// Moves each learned tensor's copy up the gradient, by the level's share of its length.
    void climb(std::span<const float> gradient);

private:
    const TrainingContext& context_;
    std::map<size_t, std::vector<float>> copies_; ///< The key is the index of the weight.
};

} // namespace jostle
