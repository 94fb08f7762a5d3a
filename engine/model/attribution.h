#pragma once

#include "model/classifier.h"

namespace jostle {

/// Where the evidence for a class lies. Both maps are height × width, and not negative.
struct Attribution {
    Tensor gradCam;  ///< It has the feature map's size, and is empty if the model has no feature map.
    Tensor saliency; ///< The largest magnitude of the input gradient over each pixel's channels.
};

/// The output of the last block of convolutions that `head` depends on; empty if there is none.
std::string featureMapOf(const Graph& graph, size_t head);

/// Computes Grad-CAM and saliency maps for one head. One thread uses it at a time.
class Attributor {
public:
    Attributor(const Classifier& classifier, size_t head, int threads);

    /// The feature map's name in the model's file, without the number that the reader adds.
    std::string layer() const { return layer_.substr(0, layer_.rfind('#')); }
    /// Computes both maps from the gradient of the class's logit.
    Attribution attribute(std::span<const float> pixels, int classIndex, const WeightSet& weights);

private:
    InputSpec input_;
    size_t head_;
    std::string layer_;
    Session session_;
};

} // namespace jostle
