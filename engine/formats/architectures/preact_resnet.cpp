#include "formats/architectures/families.h"

// RobustBench's WideResNets and pre-activation ResNets for CIFAR, which activate ahead of each convolution.
namespace jostle::architectures {
namespace {

struct PreActNames {
    std::string stem;
    std::string_view block;
    std::string_view norm;
    std::string_view conv;
    std::string shortcut;
    std::string lastNorm;
    std::string classifier;
};

/// DeepMind's models normalise their input, but don't always store the numbers.
std::string normalisedAsCifar(Layers& net, int64_t classes) {
    const auto perChannel = [&](std::vector<double> values) {
        return net.emit.constant({{3, 1, 1}, std::move(values)});
    };
    const bool isCifar100 = classes == 100;
    const std::string mean =
        isCifar100 ? perChannel({0.5071, 0.4865, 0.4409}) : perChannel({0.4914, 0.4822, 0.4465});
    const std::string deviation =
        isCifar100 ? perChannel({0.2673, 0.2564, 0.2762}) : perChannel({0.2471, 0.2435, 0.2616});
    return net.emit.op("Div", {net.emit.op("Sub", {Layers::input, mean}), deviation});
}

struct PreActResNet {
    PreActNames names;
    std::string activation = "relu";
    /// The shortcut's convolution takes the block's input before its activation.
    bool hasRawShortcut = false;
    bool isDeepMinds = false;

    std::string operator()(Layers& net) const {
        net.padsLikeTensorFlow = isDeepMinds;
        // TRADES built this stage and never called it, and many checkpoints descend from its code.
        net.unusedModule = "sub_block1";
        std::string value = net.normalisedInput();
        if (isDeepMinds && value == Layers::input)
            value = normalisedAsCifar(net, net.kernel(names.classifier).at(0));
        value = net.conv(names.stem, value);
        const auto hasBlock = [&](int stage, int index) {
            return net.has(numbered(names.block, stage, index) + numbered(names.conv, 0));
        };
        for (int stage = 0; hasBlock(stage, 0); ++stage)
            for (int index = 0; hasBlock(stage, index); ++index)
                value =
                    block(net, numbered(names.block, stage, index), value, stage > 0 && index == 0 ? 2 : 1);
        if (net.has(names.lastNorm))
            value = net.activate(activation, net.norm(names.lastNorm, value));
        return net.classify(names.classifier, value);
    }

    std::string block(Layers& net, const std::string& name, const std::string& input, int64_t stride) const {
        const int count = net.has(name + numbered(names.conv, 2)) ? 3 : 2;
        const int strided = count == 2 ? 0 : 1;
        std::string value = input;
        std::string shortcut = input;
        for (int index = 0; index < count; ++index) {
            const std::string norm = name + numbered(names.norm, index);
            const std::string conv = name + numbered(names.conv, index);
            value = net.activate(activation, net.norm(norm, value));
            if (index == 0 && net.has(name + names.shortcut))
                shortcut = net.conv(name + names.shortcut, hasRawShortcut ? input : value, stride);
            value = net.conv(conv, value, index == strided ? stride : 1);
        }
        return net.add(value, shortcut);
    }
};

/// Offers the network with its own activation, and with the other one.
Match matchWithActivations(const std::string& name, const std::string& family, const PreActResNet& usual) {
    PreActResNet other = usual;
    other.activation = usual.activation == "relu" ? "silu" : "relu";
    return {.family = family,
            .hidden = usual.isDeepMinds ? "its activation, or that it normalises its input as for CIFAR"
                                        : "its activation",
            .firstLayer = usual.names.stem,
            .variants = {{name, usual, 32}, {name + '-' + other.activation, other, 32}}};
}

} // namespace

Match matchPreActResNet(const Tensors& tensors) {
    const PreActNames wide{"conv1", "block{1}.layer.{2}", ".bn{1}", ".conv{1}", ".convShortcut", "bn1", "fc"};
    const PreActNames plain{"conv1", "layer{1}.{2}", ".bn{1}", ".conv{1}", ".shortcut.0", "bn", "linear"};
    const PreActNames deepMindsWide{"init_conv", "layer.{0}.block.{2}", ".batchnorm_{0}", ".conv_{0}",
                                    ".shortcut", "batchnorm",           "logits"};
    const PreActNames deepMindsPlain{"conv_2d",   "layer_{0}.{2}", ".batchnorm_{0}", ".conv_2d_{1}",
                                     ".shortcut", "batchnorm",     "logits"};
    const auto fits = [&](const PreActNames& names) {
        return tensors.has(names.stem) && tensors.has(numbered(names.block, 0) + numbered(names.norm, 0)) &&
               tensors.has(names.classifier);
    };
    if (fits(wide))
        return matchWithActivations("wide-resnet", "a WideResNet for CIFAR", {wide});
    if (fits(deepMindsWide))
        return matchWithActivations("dm-wide-resnet", "DeepMind's WideResNet",
                                    {.names = deepMindsWide, .activation = "silu", .isDeepMinds = true});
    if (fits(deepMindsPlain))
        return matchWithActivations(
            "dm-preact-resnet", "DeepMind's pre-activation ResNet",
            {.names = deepMindsPlain, .activation = "silu", .hasRawShortcut = true, .isDeepMinds = true});
    // A batch norm after the stem marks the ResNet that activates after each sum.
    if (!fits(plain) || tensors.has("bn1"))
        return {};
    Match match = matchWithActivations("preact-resnet", "a pre-activation ResNet for CIFAR", {plain});
    match.hidden = "its activation, or where its shortcuts branch off";
    match.variants.push_back(
        {"preact-resnet-raw-shortcut", PreActResNet{.names = plain, .hasRawShortcut = true}, 32});
    return match;
}

} // namespace jostle::architectures
