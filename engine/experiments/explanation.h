#pragma once

#include "experiments/explorer.h"
#include "model/attribution.h"

namespace jostle {

struct ExplanationRequest {
    enum class Method { None, GradCam, Saliency };

    Method method = Method::None;
    std::optional<int> classIndex; ///< Else the true class.

    bool operator==(const ExplanationRequest&) const = default;
};

/// "none", "gradcam" or "saliency".
std::string_view nameOf(ExplanationRequest::Method method);
ExplanationRequest::Method explanationNamed(std::string_view name);

/// The evidence for one class, before and after.
struct Explanation {
    ExplanationRequest::Method method;
    int classIndex;
    std::string layer; ///< Of Grad-CAM.
    Tensor original;
    Tensor adversarial; ///< On the noisy weights, like its prediction.
};

/// Refuses Grad-CAM on a model without convolutions.
void checkExplainable(const Study& study, ExplanationRequest::Method method);

/// Explains an explorer's comparisons. One thread uses it at a time.
class Explainer {
public:
    explicit Explainer(const Explorer& explorer);

    /// `comparison` must be the explorer's last.
    Explanation explain(const Comparison& comparison, const ExplanationRequest& request);

private:
    const Explorer& explorer_;
    Attributor attributor_;
    std::pair<std::shared_ptr<const Image>, int> originalKey_;
    Attribution original_;
};

} // namespace jostle
