#include "formats/architectures/families.h"

#include <regex>

// ResNet, ResNeXt and Wide ResNet, which activate after each sum.
namespace jostle::architectures {
namespace {

struct ResNetNames {
    ConvNorm stem;
    std::string_view block;
    std::string_view conv;
    std::string_view norm;
    ConvNorm shortcut;
    std::string classifier;
};

const ResNetNames& resNetNamesIn(const Tensors& tensors) {
    static const ResNetNames torchvision{
        {"conv1", "bn1"}, "layer{1}.{2}", ".conv{1}", ".bn{1}", {".downsample.0", ".downsample.1"}, "fc"};
    static const ResNetNames robustBench{
        {"conv1", "bn1"}, "layer{1}.{2}", ".conv{1}", ".bn{1}", {".shortcut.0", ".shortcut.1"}, "linear"};
    static const ResNetNames transformers{convNormIn("resnet.embedder.embedder"),
                                          "resnet.encoder.stages.{0}.layers.{2}",
                                          ".layer.{0}.convolution",
                                          ".layer.{0}.normalization",
                                          convNormIn(".shortcut"),
                                          "classifier"};
    if (tensors.has(transformers.stem.conv))
        return transformers;
    return tensors.has(robustBench.classifier) ? robustBench : torchvision;
}

struct ResNet {
    int64_t stemStride = 2;
    bool poolsStem = true;
    bool stridesFirstStage = false;
    /// The first version has a bottleneck's stride in its first convolution, and not in its second.
    bool stridesEarly = false;
    /// This follows the stem and each sum. Within a block there is always ReLU.
    std::string activation = "relu";

    std::string operator()(Layers& net) const {
        const ResNetNames& names = resNetNamesIn(net);
        std::string value = net.activate(activation, stem(net, names));
        if (poolsStem)
            value = net.maxPool(value);
        const auto hasBlock = [&](int stage, int index) {
            return net.has(numbered(names.block, stage, index) + numbered(names.conv, 0));
        };
        for (int stage = 0; hasBlock(stage, 0); ++stage)
            for (int index = 0; hasBlock(stage, index); ++index)
                value = block(net, names, numbered(names.block, stage, index), value,
                              index == 0 && (stage > 0 || stridesFirstStage) ? 2 : 1);
        return net.classify(names.classifier, value);
    }

    std::string stem(Layers& net, const ResNetNames& names) const {
        if (!net.has("conv1.0"))
            return net.convNorm(names.stem, net.normalisedInput(), stemStride);
        // timm's deep stems have three convolutions.
        std::string value = net.conv("conv1.0", Layers::input, stemStride);
        for (int index = 1; net.has(numbered("conv1.{0}", index)); index += 3)
            value = net.conv(numbered("conv1.{0}", index + 2),
                             net.relu(net.norm(numbered("conv1.{0}", index), value)));
        return net.norm(names.stem.norm, value);
    }

    std::string block(Layers& net, const ResNetNames& names, const std::string& name,
                      const std::string& input, int64_t stride) const {
        const int count = net.has(name + numbered(names.conv, 2)) ? 3 : 2;
        const int strided = count == 2 || stridesEarly ? 0 : 1;
        std::string value = input;
        for (int index = 0; index < count; ++index) {
            const std::string conv = name + numbered(names.conv, index);
            const std::string norm = name + numbered(names.norm, index);
            value = net.convNorm({conv, norm}, index == 0 ? value : net.relu(value),
                                 index == strided ? stride : 1);
        }
        std::string shortcut = input;
        // timm's "d" variants average ahead of the shortcut's convolution.
        if (net.has(name + ".downsample.2"))
            shortcut = net.convNorm({name + ".downsample.1", name + ".downsample.2"},
                                    stride > 1 ? net.halve("AveragePool", input, true) : input);
        else if (net.has(name + names.shortcut.conv))
            shortcut = net.convNorm({name + names.shortcut.conv, name + names.shortcut.norm}, input, stride);
        return net.activate(activation, net.add(value, shortcut));
    }
};

} // namespace

Match matchResNet(const Tensors& tensors) {
    const ResNetNames& names = resNetNamesIn(tensors);
    const std::string block = numbered(names.block, 0);
    if (!tensors.has(names.stem.norm) || !tensors.has(block + numbered(names.norm, 0)))
        return {};
    Match match{.family = "a ResNet",
                .hidden = "its strides, its pooling and its activation",
                .firstLayer = tensors.has("conv1.0") ? "conv1.0" : names.stem.conv,
                .variants = {{"resnet", ResNet()},
                             {"resnet-cifar", ResNet{.stemStride = 1, .poolsStem = false}, 32},
                             {"resnet-cifar-pooled", ResNet{.stemStride = 1}, 32}}};
    // Networks for small images start with one small kernel.
    if (tensors.has("conv1") && tensors.kernel("conv1").at(2) == 3)
        std::swap(match.variants[0], match.variants[1]);
    if (tensors.has(block + numbered(names.conv, 2)))
        match.variants.push_back({"resnet-v1", ResNet{.stridesEarly = true}});
    return match;
}

Build resNetFromConfig(const Json& config) {
    static const std::regex timmNames(
        R"((wide_)?resne(t|xt)(10|14|18|26|34|50|101|152|200)[cdst]?(_2|_\d+x\d+d)?)");
    if (std::regex_match(timmName(config), timmNames))
        return ResNet();
    if (transformersType(config) != "resnet")
        return nullptr;
    return ResNet{.stridesFirstStage = formats::valueOr(config, "downsample_in_first_stage", false),
                  .stridesEarly = formats::valueOr(config, "downsample_in_bottleneck", false),
                  .activation = formats::textOf(config, "hidden_act", "relu")};
}

} // namespace jostle::architectures
