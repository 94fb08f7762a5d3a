#pragma once

#include "model/classifier.h"
#include "model/feature_maps.h"

namespace jostle {

/// Where the evidence for a class lies. Both maps are height × width, and not negative.
struct Attribution {
    Tensor gradCam;  ///< It has the feature map's size, and is empty if the model has no feature map.
    Tensor saliency; ///< The largest magnitude of the input gradient over each pixel's channels.
};

/// Computes Grad-CAM and saliency maps for one head. One thread uses it at a time.
class Attributor {
public:
    /// Without a feature map, it computes the saliency alone.
    Attributor(const Classifier& classifier, size_t head, FeatureMap map, int threads);

    const FeatureMap& map() const { return map_; }
    /// Computes both maps from the gradient of the class's logit.
    Attribution attribute(std::span<const float> pixels, int classIndex, const WeightSet& weights);

private:
    InputSpec input_;
    size_t head_;
    std::shared_ptr<const LabelSets> labelSets_;
    FeatureMap map_;
    Session session_;
};

} // namespace jostle
