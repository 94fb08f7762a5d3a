#pragma once

#include "experiments/common/explorer.h"
#include "model/attribution.h"

namespace jostle {

struct ExplanationRequest {
    enum class Method { None, GradCam, Saliency };

    Method method = Method::None;
    std::optional<int> classIndex; ///< Without it, the true class is explained.

    std::string layer; ///< Without it, Grad-CAM looks at the last block's output.

    bool operator==(const ExplanationRequest&) const = default;
};

/// Returns the names of the methods, in their order.
std::vector<std::string> explanationNames();
std::string_view nameOf(ExplanationRequest::Method method);
ExplanationRequest::Method explanationNamed(std::string_view name);

/// The evidence for one class, before and after.
struct Explanation {
    ExplanationRequest::Method method;
    int classIndex;
    std::string layer; ///< Grad-CAM looked at this layer.
    Tensor original;
    Tensor adversarial; ///< Like its prediction, this is made on the noisy weights.
};

/// Refuses Grad-CAM on a model without convolutions, or without the layer.
void checkExplainable(const Study& study, const ExplanationRequest& request);

/// Explains an explorer's comparisons. One thread uses it at a time.
class Explainer {
public:
    explicit Explainer(const Explorer& explorer);

    /// `comparison` must be the explorer's last.
    Explanation explain(const Comparison& comparison, const ExplanationRequest& request);

private:
    const Explorer& explorer_;
    std::optional<Attributor> attributor_;
    std::string layer_; ///< The attributor was made for this choice of layer.
    std::pair<std::shared_ptr<const Image>, int> originalKey_;
    Attribution original_;
};

} // namespace jostle
