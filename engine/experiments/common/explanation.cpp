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

void checkExplainable(const Study& study, const ExplanationRequest& request) {
    if (request.method == ExplanationRequest::Method::GradCam)
        chooseFeatureMap(study.network().graph(), study.headIndex, request.layer);
}

Explainer::Explainer(const Explorer& explorer) : explorer_(explorer) {}

Explanation Explainer::explain(const Comparison& comparison, const ExplanationRequest& request) {
    const Study& study = explorer_.study();
    const bool cam = request.method == ExplanationRequest::Method::GradCam;
    if (!attributor_ || (cam && (attributor_->map().value.empty() || layer_ != request.layer))) {
        const FeatureMap map =
            cam ? chooseFeatureMap(study.network().graph(), study.headIndex, request.layer) : FeatureMap();
        attributor_.emplace(study.classifier, study.headIndex, map, explorer_.threads());
        layer_ = request.layer;
        originalKey_ = {};
    }
    const int classIndex = request.classIndex.value_or(comparison.label());
    if (const std::pair key(comparison.original, classIndex); key != originalKey_) {
        original_ = attributor_->attribute(comparison.original->pixels, classIndex,
                                           explorer_.study().network().weights());
        originalKey_ = key;
    }
    const Attribution after =
        attributor_->attribute(comparison.adversarial->pixels, classIndex, explorer_.weights());
    return {request.method, classIndex, cam ? attributor_->map().name() : "",
            cam ? original_.gradCam : original_.saliency, cam ? after.gradCam : after.saliency};
}

} // namespace jostle
