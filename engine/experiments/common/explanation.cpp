#include "experiments/common/explanation.h"

#include <algorithm>

namespace jostle {
namespace {

constexpr std::string_view methodNames[] = {"none", "gradcam", "saliency"};

} // namespace

std::vector<std::string> explanationNames() {
    return {std::begin(methodNames), std::end(methodNames)};
}

std::string_view nameOf(ExplanationRequest::Method method) {
    return methodNames[static_cast<size_t>(method)];
}

ExplanationRequest::Method explanationNamed(std::string_view name) {
    const auto* found = std::ranges::find(methodNames, name);
    if (found == std::end(methodNames))
        refuse("There is no explanation \"{}\". Choose gradcam or saliency.", name);
    return static_cast<ExplanationRequest::Method>(found - methodNames);
}

void checkExplainable(const Study& study, ExplanationRequest::Method method) {
    if (method == ExplanationRequest::Method::GradCam &&
        featureMapOf(study.network().graph(), study.headIndex).empty())
        refuse("Grad-CAM needs a convolution over the image, and this model has none. Use the saliency map.");
}

Explainer::Explainer(const Explorer& explorer)
    : explorer_(explorer),
      attributor_(explorer.study().classifier, explorer.study().headIndex, explorer.threads()) {}

Explanation Explainer::explain(const Comparison& comparison, const ExplanationRequest& request) {
    if (attributor_.layer().empty())
        checkExplainable(explorer_.study(), request.method);
    const int classIndex = request.classIndex.value_or(comparison.label());
    if (const std::pair key(comparison.original, classIndex); key != originalKey_) {
        original_ = attributor_.attribute(comparison.original->pixels, classIndex,
                                          explorer_.study().network().weights());
        originalKey_ = key;
    }
    const Attribution after =
        attributor_.attribute(comparison.adversarial->pixels, classIndex, explorer_.weights());
    const bool cam = request.method == ExplanationRequest::Method::GradCam;
    return {request.method, classIndex, cam ? attributor_.layer() : "",
            cam ? original_.gradCam : original_.saliency, cam ? after.gradCam : after.saliency};
}

} // namespace jostle
