#pragma once

#include "formats/architectures/layers.h"
#include "formats/json.h"

#include <functional>

/// Each family is described once, beside the names that each library gives to its layers. Widths, depths and
/// kernels are read off the tensors. The rest comes from a config, or else is assumed.
namespace jostle::architectures {

using formats::Json;

/// Emits a whole network, and returns the name of its logits.
using Build = std::function<std::string(Layers&)>;

/// One of the forward passes that the same tensors allow.
struct Variant {
    std::string name; ///< `--architecture` takes it, so it never changes.
    Build build;
    int64_t side = 224; ///< The usual height and width of its images.
};

struct Match {
    std::string family; ///< As in "a ResNet".
    std::string hidden; ///< What the variants may differ in, as in "its strides".
    std::string firstLayer;
    std::vector<Variant>
        variants; ///< The likeliest is first. There are none if the tensors are of another family.
    bool fixesSize = false;
};

Match matchResNet(const Tensors& tensors);
Match matchPreActResNet(const Tensors& tensors);
Match matchMobileNet(const Tensors& tensors);
Match matchVgg(const Tensors& tensors);
Match matchDenseNet(const Tensors& tensors);
Match matchConvNext(const Tensors& tensors);
Match matchVit(const Tensors& tensors);

// These return null if the config names another family.
Build resNetFromConfig(const Json& config);
Build mobileNetFromConfig(const Json& config);
Build convNextFromConfig(const Json& config);
Build vitFromConfig(const Json& config);

/// The architecture in a config of timm. It is empty if the model has another pooling, or unusual arguments.
std::string timmName(const Json& config, const std::string& pooling = "avg");
/// The type in a config of Transformers. It is empty if the model is not an image classifier.
std::string transformersType(const Json& config);

} // namespace jostle::architectures
