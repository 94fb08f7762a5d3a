#include "formats/architectures/families.h"

#include <regex>

// MobileNet and EfficientNet, which are stages of depthwise blocks.
namespace jostle::architectures {
namespace {

struct MobileBlock {
    /// The last of several convolutions projects, and so has no activation.
    std::vector<ConvNorm> convs;
    /// These are the two layers of the squeeze-and-excitation ahead of the projection, if there is one.
    std::vector<std::string> gate;
    bool maySkip = true;
};

using MobileStages = std::vector<std::vector<MobileBlock>>;

/// A network's layers under the names of one library.
struct MobileLayout {
    ConvNorm stem;
    MobileStages stages;
    std::optional<ConvNorm> head;
    std::string hidden; ///< The third version has this layer between its pooling and its classifier.
    std::string classifier = "classifier";
};

/// Cuts a plain list of blocks into stages of these lengths.
MobileStages inStages(const std::vector<int>& lengths, const std::function<MobileBlock(int)>& blockAt) {
    MobileStages stages;
    int index = 0;
    for (const int length : lengths) {
        stages.emplace_back();
        for (const int end = index + length; index < end; ++index)
            stages.back().push_back(blockAt(index));
    }
    return stages;
}

MobileBlock timmBlock(const Tensors& tensors, const std::string& name) {
    std::vector<const char*> convs{".conv_dw", ".conv_pw"};
    if (tensors.has(name + ".conv"))
        convs = {".conv"};
    else if (tensors.has(name + ".conv_pwl"))
        convs = {".conv_pw", ".conv_dw", ".conv_pwl"};
    MobileBlock block{.maySkip = convs.size() > 1};
    for (const char* conv : convs)
        block.convs.push_back({name + conv, fmt::format("{}.bn{}", name, block.convs.size() + 1)});
    if (tensors.has(name + ".se.conv_reduce"))
        block.gate = {name + ".se.conv_reduce", name + ".se.conv_expand"};
    return block;
}

MobileLayout timmLayout(const Tensors& tensors) {
    MobileLayout layout{.stem = {"conv_stem", "bn1"}};
    for (int stage = 0; tensors.has(numbered("blocks.{0}.0.bn1", stage)); ++stage) {
        layout.stages.emplace_back();
        for (int index = 0; tensors.has(numbered("blocks.{0}.{2}.bn1", stage, index)); ++index)
            layout.stages.back().push_back(timmBlock(tensors, numbered("blocks.{0}.{2}", stage, index)));
    }
    if (tensors.has("bn2"))
        layout.head = {"conv_head", "bn2"};
    else
        layout.hidden = "conv_head";
    return layout;
}

/// torchvision numbers a block's layers in the order in which they run.
MobileBlock torchvisionBlock(const Tensors& tensors, const std::string& name) {
    MobileBlock block;
    for (const std::string& layer : tensors.layersIn(name)) {
        if (layer.ends_with(".fc1") || layer.ends_with(".fc2"))
            block.gate.push_back(layer);
        else if (tensors.kernel(layer).size() == 4 || block.convs.empty())
            block.convs.push_back({layer, {}});
        else
            block.convs.back().norm = layer;
    }
    return block;
}

MobileLayout torchvisionLayout(const Tensors& tensors) {
    MobileLayout layout{.stem = {"features.0.0", "features.0.1"}};
    const auto blockAt = [&](int index) {
        return torchvisionBlock(tensors, numbered("features.{1}", index));
    };
    if (tensors.has("features.1.conv.0.0")) {
        layout.stages = inStages({1, 2, 3, 4, 3, 3, 1}, blockAt);
        layout.head = {"features.18.0", "features.18.1"};
    } else if (tensors.has("features.1.block.0.0")) {
        const bool isLarge = tensors.has("features.16.0");
        layout.stages =
            inStages(isLarge ? std::vector{1, 2, 3, 4, 2, 3, 1} : std::vector{1, 2, 3, 2, 3, 1}, blockAt);
        layout.hidden = "classifier.0";
        layout.classifier = "classifier.3";
    } else {
        int stage = 0;
        for (; tensors.has(numbered("features.{1}.0.block.0.0", stage)); ++stage) {
            layout.stages.emplace_back();
            for (int index = 0; tensors.has(numbered("features.{1}.{2}.block.0.0", stage, index)); ++index)
                layout.stages.back().push_back(
                    torchvisionBlock(tensors, numbered("features.{1}.{2}", stage, index)));
        }
        layout.head = {numbered("features.{1}.0", stage), numbered("features.{1}.1", stage)};
    }
    return layout;
}

MobileLayout transformersFirstLayout() {
    const auto blockAt = [](int index) {
        return MobileBlock{.convs = {convNormIn(numbered("mobilenet_v1.layer.{0}", index))},
                           .maySkip = false};
    };
    return {convNormIn("mobilenet_v1.conv_stem"), inStages({2, 4, 4, 6, 6, 4}, blockAt)};
}

MobileLayout transformersSecondLayout(const Tensors& tensors) {
    const auto blockAt = [&](int index) {
        const std::string name =
            index == 0 ? "mobilenet_v2.conv_stem" : numbered("mobilenet_v2.layer.{0}", index - 1);
        MobileBlock block{.convs = {convNormIn(name + ".conv_3x3"), convNormIn(name + ".reduce_1x1")},
                          .maySkip = index > 0};
        if (const ConvNorm expansion = convNormIn(name + ".expand_1x1"); tensors.has(expansion.conv))
            block.convs.insert(block.convs.begin(), expansion);
        return block;
    };
    return {convNormIn("mobilenet_v2.conv_stem.first_conv"), inStages({1, 2, 3, 4, 3, 3, 1}, blockAt),
            convNormIn("mobilenet_v2.conv_1x1")};
}

MobileLayout mobileLayoutOf(const Tensors& tensors) {
    if (tensors.has("mobilenet_v1.conv_stem.convolution"))
        return transformersFirstLayout();
    if (tensors.has("mobilenet_v2.conv_1x1.convolution"))
        return transformersSecondLayout(tensors);
    return tensors.has("features.0.0") ? torchvisionLayout(tensors) : timmLayout(tensors);
}

struct MobileNet {
    std::string activation = "relu6";
    float epsilon = 1e-5F;
    bool padsLikeTensorFlow = false;
    std::vector<int64_t> strides{1, 2, 2, 2, 1, 2, 1}; ///< The stride of each stage's first block.
    size_t reluStages = 0; ///< This many of the first stages use ReLU instead of `activation`.
    bool hasHardGates = false;

    std::string operator()(Layers& net) const {
        net.padsLikeTensorFlow = padsLikeTensorFlow;
        net.epsilon = epsilon;
        const MobileLayout layout = mobileLayoutOf(net);
        std::string value = net.activate(activation, net.convNorm(layout.stem, Layers::input, 2));
        for (size_t stage = 0; stage < std::min(strides.size(), layout.stages.size()); ++stage)
            for (size_t index = 0; index < layout.stages[stage].size(); ++index)
                value = block(net, layout.stages[stage][index], value, index == 0 ? strides[stage] : 1,
                              stage < reluStages ? "relu" : activation);
        if (layout.head)
            value = net.activate(activation, net.convNorm(*layout.head, value));
        if (layout.hidden.empty())
            return net.classify(layout.classifier, value);
        value = net.kernel(layout.hidden).size() == 4
                    ? net.flatten(net.conv(layout.hidden, net.pool(value)))
                    : net.linear(layout.hidden, net.flatten(net.pool(value)));
        return net.linear(layout.classifier, net.activate(activation, value));
    }

    std::string block(Layers& net, const MobileBlock& layers, const std::string& input, int64_t stride,
                      const std::string& ownActivation) const {
        const size_t count = layers.convs.size();
        if (count == 0)
            refuse("One of its blocks is missing.");
        const size_t strided = count == 3 ? 1 : 0;
        std::string value = input;
        for (size_t index = 0; index < count; ++index) {
            const bool projects = index > 0 && index + 1 == count;
            if (projects && !layers.gate.empty())
                value = gated(net, layers.gate, value);
            value = net.convNorm(layers.convs[index], value, index == strided ? stride : 1);
            if (!projects)
                value = net.activate(ownActivation, value);
        }
        const bool skips = layers.maySkip && stride == 1 && net.emit.shape(value) == net.emit.shape(input);
        return skips ? net.add(value, input) : value;
    }

    std::string gated(Layers& net, const std::vector<std::string>& gate, const std::string& value) const {
        const std::string squeezed =
            net.activate(hasHardGates ? "relu" : activation, net.conv(gate.at(0), net.pool(value)));
        return net.emit.op("Mul", {value, net.activate(hasHardGates ? "hard_sigmoid" : "sigmoid",
                                                       net.conv(gate.at(1), squeezed))});
    }
};

/// Takes a name as timm spells it, such as "tf_mobilenetv3_small_minimal".
MobileNet mobileNetNamed(const std::string& name) {
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    MobileNet net;
    if (name.starts_with("tf")) {
        net.epsilon = 1e-3F;
        net.padsLikeTensorFlow = true;
    }
    if (has("efficientnet") && !has("lite"))
        net.activation = "silu";
    if (!has("mobilenetv3"))
        return net;
    net.activation = has("minimal") ? "relu" : "hard_swish";
    net.hasHardGates = true;
    net.reluStages = has("small") ? 2 : 3;
    if (has("small"))
        net.strides = {2, 2, 2, 1, 2, 1};
    return net;
}

/// Names the member of the family by the widest kernel in each stage's first block, and by its gates. That
/// tells it from the relatives that have the same names and other activations, such as MnasNet.
std::string mobileNameOf(const Tensors& tensors, const MobileLayout& layout) {
    std::string kernels;
    bool hasGates = false;
    for (const std::vector<MobileBlock>& stage : layout.stages) {
        int64_t widest = 0;
        for (const ConvNorm& layers : stage.front().convs)
            widest = std::max(widest, tensors.kernel(layers.conv).at(2));
        kernels += std::to_string(widest);
        hasGates = hasGates || !stage.front().gate.empty();
    }
    static const std::map<std::pair<std::string, bool>, std::string> names = {
        {{"333333", false}, "mobilenetv1"},
        {{"3333333", false}, "mobilenetv2"},
        {{"3353351", true}, "mobilenetv3-large"},
        {{"335551", true}, "mobilenetv3-small"},
        {{"3333331", false}, "mobilenetv3-large-minimal"},
        {{"333331", false}, "mobilenetv3-small-minimal"},
        {{"3353553", true}, "efficientnet"},
        {{"3353553", false}, "efficientnet-lite"},
        {{"333333", true}, "efficientnetv2"},
        {{"3333333", true}, "efficientnetv2"}};
    const auto found = names.find({kernels, hasGates});
    return found == names.end() ? "" : found->second;
}

} // namespace

Match matchMobileNet(const Tensors& tensors) {
    const MobileLayout layout = mobileLayoutOf(tensors);
    const std::string name = tensors.has(layout.stem.conv) ? mobileNameOf(tensors, layout) : "";
    const bool isTimms = layout.stem.conv == "conv_stem";
    const bool isTorchvisions = layout.stem.conv == "features.0.0";
    // In timm, these two have blocks and strides of their own.
    if (name.empty() || (isTimms && (name == "mobilenetv1" || name == "efficientnetv2")))
        return {};
    // This marks timm's first attempt at the third version, whose gates have other activations.
    if (layout.hidden == "conv_head" && !tensors.contains("conv_head.bias"))
        return {};
    Match match{.family = "a MobileNet or an EfficientNet",
                .hidden = "its strides, its padding and its activation",
                .firstLayer = layout.stem.conv,
                .variants = {{name, mobileNetNamed(name)}, {"tf-" + name, mobileNetNamed("tf-" + name)}}};
    if (isTorchvisions) {
        // torchvision has TensorFlow's epsilon in these, and in EfficientNet from B5 on.
        MobileNet net = mobileNetNamed(name);
        if (net.hasHardGates || name == "efficientnetv2" || layout.stages.front().size() > 2)
            net.epsilon = 1e-3F;
        match.variants = {{name, net}};
    } else if (!isTimms) {
        match.variants = {match.variants[1], {name, MobileNet{.epsilon = 1e-3F}}};
    }
    return match;
}

Build mobileNetFromConfig(const Json& config) {
    static const std::regex timmNames(
        R"(mobilenetv2_\d+d?|(tf_)?mobilenetv3_(large|small)(_minimal)?_\d+|(tf_)?efficientnet_(b|lite)\d)");
    if (const std::string name = timmName(config); std::regex_match(name, timmNames))
        return mobileNetNamed(name);
    if (const std::string type = transformersType(config); type != "mobilenet_v1" && type != "mobilenet_v2")
        return nullptr;
    if (formats::valueOr(config, "output_stride", 32) != 32)
        refuse("An output stride other than 32 is not supported.");
    return MobileNet{.activation = formats::textOf(config, "hidden_act", "relu6"),
                     .epsilon = formats::valueOr(config, "layer_norm_eps", 1e-3F),
                     .padsLikeTensorFlow = formats::valueOr(config, "tf_padding", true)};
}

} // namespace jostle::architectures
