#include "formats/keras/training_terms.h"

#include "formats/consumption.h"
#include "formats/keras/layers.h"

namespace jostle::keras {
namespace {

/// Keras states such an object by its class, or a function by its name.
std::string classOf(const Json& stated) {
    if (stated.is_string())
        return stated.get<std::string>();
    const bool isFunction = formats::member(stated, "config").is_string();
    return formats::textOf(stated, isFunction ? "config" : "class_name");
}

double factorIn(const Json& config, const std::string& key) {
    const Json& value = formats::member(config, key);
    return value.is_null() ? 0 : numbersIn(value).at(0);
}

StatedTraining::TensorTerms termsOfRegulariser(const Json& stated) {
    if (stated.is_null())
        return {};
    if (!stated.is_object() || !formats::isListed(classOf(stated), "L1 L2 L1L2"))
        return {.obstacle = "the regulariser " + classOf(stated)};
    const Json& config = formats::member(stated, "config");
    return {.l1 = factorIn(config, "l1"), .l2 = factorIn(config, "l2")};
}

/// Returns a JSON null if the layer wraps no other.
const Json& wrappedLayerOf(const Json& config, bool backward) {
    const Json& backwardLayer = formats::member(config, "backward_layer");
    return backward && !backwardLayer.is_null() ? backwardLayer : formats::member(config, "layer");
}

} // namespace

StatedTraining::TensorTerms termsOfWeight(const std::string& type, const Json& config,
                                          const std::string& part) {
    // A wrapper's weights are those of the layer within it. That of attention has no settings of its own.
    const size_t slash = part.find('/');
    const Json& wrapped = wrappedLayerOf(config, part.starts_with("backward/"));
    if (slash != std::string::npos || !wrapped.is_null()) {
        const std::string own = part.substr(slash + 1);
        StatedTraining::TensorTerms terms = wrapped.is_null()
                                                ? termsOfWeight(type, config, own)
                                                : termsOfWeight(classOf(wrapped), wrapped.at("config"), own);
        terms.frozen = terms.frozen || !formats::valueOr(config, "trainable", true);
        return terms;
    }
    // The settings of "pointwise_kernel" start with "pointwise". Keras 3 calls a depthwise kernel just
    // "kernel".
    std::string prefix = part;
    if (part.ends_with("_kernel"))
        prefix = part.substr(0, part.find('_'));
    else if (part == "kernel" && type.starts_with("Depthwise"))
        prefix = "depthwise";
    StatedTraining::TensorTerms terms = termsOfRegulariser(formats::member(config, prefix + "_regularizer"));
    if (const Json& constraint = formats::member(config, prefix + "_constraint"); !constraint.is_null())
        terms.obstacle = "the constraint " + classOf(constraint);
    terms.frozen = !formats::valueOr(config, "trainable", true);
    return terms;
}

bool penalisesActivity(const std::string& type, const Json& config) {
    for (const bool backward : {false, true})
        if (const Json& wrapped = wrappedLayerOf(config, backward);
            !wrapped.is_null() && penalisesActivity(classOf(wrapped), wrapped.at("config")))
            return true;
    if (type == "ActivityRegularization")
        return factorIn(config, "l1") != 0 || factorIn(config, "l2") != 0;
    const StatedTraining::TensorTerms terms =
        termsOfRegulariser(formats::member(config, "activity_regularizer"));
    return terms.l1 != 0 || terms.l2 != 0 || !terms.obstacle.empty();
}

} // namespace jostle::keras
