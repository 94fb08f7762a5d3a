#include "formats/architectures/families.h"

#include <regex>

namespace jostle::architectures {
namespace {

struct ConvNextNames {
    ConvNorm stem;
    /// These two patterns take a stage's number, times `stageStep`.
    std::string_view downsampling;
    std::string_view block;
    int stageStep = 1;
    ConvNorm depthwise;
    std::string expansion;
    std::string projection;
    std::string scale;
    std::string lastNorm;
    std::string classifier;
};

const ConvNextNames& convNextNamesIn(const Tensors& tensors) {
    static const ConvNextNames timm{.stem = {"stem.0", "stem.1"},
                                    .downsampling = "stages.{0}.downsample",
                                    .block = "stages.{0}.blocks.{2}",
                                    .depthwise = {".conv_dw", ".norm"},
                                    .expansion = ".mlp.fc1",
                                    .projection = ".mlp.fc2",
                                    .scale = ".gamma",
                                    .lastNorm = "head.norm",
                                    .classifier = "head.fc"};
    static const ConvNextNames torchvision{.stem = {"features.0.0", "features.0.1"},
                                           .downsampling = "features.{0}",
                                           .block = "features.{1}.{2}",
                                           .stageStep = 2,
                                           .depthwise = {".block.0", ".block.2"},
                                           .expansion = ".block.3",
                                           .projection = ".block.5",
                                           .scale = ".layer_scale",
                                           .lastNorm = "classifier.0",
                                           .classifier = "classifier.2"};
    static const ConvNextNames transformers{
        .stem = {"convnext.embeddings.patch_embeddings", "convnext.embeddings.layernorm"},
        .downsampling = "convnext.encoder.stages.{0}.downsampling_layer",
        .block = "convnext.encoder.stages.{0}.layers.{2}",
        .depthwise = {".dwconv", ".layernorm"},
        .expansion = ".pwconv1",
        .projection = ".pwconv2",
        .scale = ".layer_scale_parameter",
        .lastNorm = "convnext.layernorm",
        .classifier = "classifier"};
    if (tensors.has(transformers.stem.conv))
        return transformers;
    return tensors.has(torchvision.stem.conv) ? torchvision : timm;
}

struct ConvNext {
    std::string activation = "gelu";
    float lastEpsilon = 1e-6F;

    std::string operator()(Layers& net) const {
        const ConvNextNames& names = convNextNamesIn(net);
        net.epsilon = 1e-6F;
        std::string value = channelNorm(net, names.stem.norm, net.patches(names.stem.conv, Layers::input));
        const auto hasBlock = [&](int stage, int index) {
            return net.has(numbered(names.block, stage, index) + names.depthwise.conv);
        };
        for (int stage = 0; hasBlock(stage, 0); stage += names.stageStep) {
            const std::string norm = numbered(names.downsampling, stage) + ".0";
            const std::string patches = numbered(names.downsampling, stage) + ".1";
            if (stage > 0)
                value = net.patches(patches, channelNorm(net, norm, value));
            for (int index = 0; hasBlock(stage, index); ++index)
                value = block(net, names, numbered(names.block, stage, index), value);
        }
        net.epsilon = lastEpsilon;
        return net.linear(names.classifier, net.layerNorm(names.lastNorm, net.flatten(net.pool(value))));
    }

    static std::string channelNorm(Layers& net, const std::string& layer, const std::string& value) {
        return net.emit.transpose(net.layerNorm(layer, net.emit.transpose(value, {0, 2, 3, 1})),
                                  {0, 3, 1, 2});
    }

    /// timm's smallest networks have 1×1 convolutions where the others have dense layers.
    std::string mix(Layers& net, const std::string& first, const std::string& second,
                    const std::string& value) const {
        if (net.kernel(first).size() == 4)
            return net.conv(second, net.activate(activation, net.conv(first, value)));
        const std::string expanded = net.linear(first, net.emit.transpose(value, {0, 2, 3, 1}));
        return net.emit.transpose(net.linear(second, net.activate(activation, expanded)), {0, 3, 1, 2});
    }

    std::string block(Layers& net, const ConvNextNames& names, const std::string& name,
                      const std::string& input) const {
        std::string value =
            channelNorm(net, name + names.depthwise.norm, net.conv(name + names.depthwise.conv, input));
        value = mix(net, name + names.expansion, name + names.projection, value);
        if (net.contains(name + names.scale))
            value = net.emit.op("Mul", {value, net.emit.reshape(net.tensor(name + names.scale), {-1, 1, 1})});
        return net.add(value, input);
    }
};

constexpr float transformersLastEpsilon = 1e-12F;

} // namespace

Match matchConvNext(const Tensors& tensors) {
    const ConvNextNames& names = convNextNamesIn(tensors);
    const std::string block = numbered(names.block, 0);
    if (!tensors.has(block + names.depthwise.conv) || !tensors.contains(block + names.scale))
        return {};
    ConvNext net;
    if (names.classifier == "classifier")
        net.lastEpsilon = transformersLastEpsilon;
    return {.family = "a ConvNeXt",
            .hidden = "its activation",
            .firstLayer = names.stem.conv,
            .variants = {{"convnext", net}}};
}

Build convNextFromConfig(const Json& config) {
    static const std::regex timmNames("convnext_(atto|femto|pico|nano|tiny|small|base|large|xlarge)");
    if (std::regex_match(timmName(config), timmNames))
        return ConvNext();
    if (transformersType(config) != "convnext")
        return nullptr;
    return ConvNext{.activation = formats::textOf(config, "hidden_act", "gelu"),
                    .lastEpsilon = formats::valueOr(config, "layer_norm_eps", transformersLastEpsilon)};
}

} // namespace jostle::architectures
