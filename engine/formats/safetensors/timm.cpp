#include "formats/safetensors/state.h"

#include <regex>

// timm's architectures. Widths, depths and kernels are read off the tensors; strides and activations are the
// family's.
namespace jostle::safetensors {
namespace {

std::string resNetBlock(Layers& net, const std::string& block, const std::string& input, int64_t stride,
                        bool averages) {
    const bool bottleneck = net.has(block + ".conv3");
    std::string value = input;
    const int convolutions = bottleneck ? 3 : 2;
    const int strided = bottleneck ? 2 : 1;
    for (int index = 1; index <= convolutions; ++index) {
        if (index > 1)
            value = net.activate("relu", value);
        value = net.conv(fmt::format("{}.conv{}", block, index), value, index == strided ? stride : 1);
        value = net.norm(fmt::format("{}.bn{}", block, index), value);
    }
    std::string shortcut = input;
    if (averages && net.has(block + ".downsample.1")) {
        if (stride > 1)
            shortcut = net.emit.op(
                "AveragePool", {input},
                {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{2, 2}}, {"ceil_mode", int64_t{1}}});
        shortcut = net.norm(block + ".downsample.2", net.conv(block + ".downsample.1", shortcut));
    } else if (net.has(block + ".downsample.0")) {
        shortcut = net.norm(block + ".downsample.1", net.conv(block + ".downsample.0", input, stride));
    }
    return net.activate("relu", net.add(value, shortcut));
}

std::string timmResNet(Layers& net, const Json&, const std::string& input) {
    std::string value = net.conv(net.has("conv1") ? "conv1" : "conv1.0", input, 2);
    for (int index = 1; net.has(fmt::format("conv1.{}", index)); index += 3)
        value = net.conv(fmt::format("conv1.{}", index + 2),
                         net.activate("relu", net.norm(fmt::format("conv1.{}", index), value)));
    value = net.maxPool(net.activate("relu", net.norm("bn1", value)));
    const bool averages = net.has("layer2.0.downsample.2");
    for (int stage = 1; stage <= 4; ++stage)
        for (int block = 0; net.has(fmt::format("layer{}.{}.conv1", stage, block)); ++block)
            value = resNetBlock(net, fmt::format("layer{}.{}", stage, block), value,
                                stage > 1 && block == 0 ? 2 : 1, averages);
    return net.linear("fc", net.flatten(net.pool(value)));
}

struct MobileFamily {
    std::vector<int64_t> strides; ///< The stride of each stage's first block.
    std::string activation;
    size_t reluStages = 0; ///< This many of the first stages use ReLU instead of `activation`.
    bool isVersionThree = false;
};

MobileFamily mobileFamilyOf(const std::string& name) {
    const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
    if (!has("mobilenetv3"))
        return {{1, 2, 2, 2, 1, 2, 1}, has("mobilenetv2") || has("lite") ? "relu6" : "silu"};
    const std::string activation = has("minimal") ? "relu" : "hard_swish";
    if (has("small"))
        return {
            .strides = {2, 2, 2, 1, 2, 1}, .activation = activation, .reluStages = 2, .isVersionThree = true};
    return {
        .strides = {1, 2, 2, 2, 1, 2, 1}, .activation = activation, .reluStages = 3, .isVersionThree = true};
}

std::string mobileBlock(Layers& net, const MobileFamily& family, const std::string& block,
                        const std::string& input, int64_t stride, const std::string& activation) {
    int norms = 0;
    const auto normed = [&](const char* layer, const std::string& value, int64_t by = 1) {
        return net.norm(fmt::format("{}.bn{}", block, ++norms), net.conv(block + layer, value, by));
    };
    if (net.has(block + ".conv"))
        return net.activate(activation, normed(".conv", input, stride));
    const bool expands = net.has(block + ".conv_pwl");
    std::string value = expands ? net.activate(activation, normed(".conv_pw", input)) : input;
    value = net.activate(activation, normed(".conv_dw", value, stride));
    if (net.has(block + ".se.conv_reduce")) {
        const std::string squeezed = net.activate(family.isVersionThree ? "relu" : activation,
                                                  net.conv(block + ".se.conv_reduce", net.pool(value)));
        value = net.emit.op("Mul", {value, net.activate(family.isVersionThree ? "hard_sigmoid" : "sigmoid",
                                                        net.conv(block + ".se.conv_expand", squeezed))});
    }
    value = normed(expands ? ".conv_pwl" : ".conv_pw", value);
    return stride == 1 && net.emit.shape(value) == net.emit.shape(input) ? net.add(value, input) : value;
}

std::string timmMobile(Layers& net, const Json& config, const std::string& input) {
    const std::string name = config.at("architecture");
    const MobileFamily family = mobileFamilyOf(name);
    net.padsLikeTensorFlow = name.starts_with("tf_");
    net.epsilon = net.padsLikeTensorFlow ? 1e-3F : 1e-5F;
    std::string value = net.activate(family.activation, net.norm("bn1", net.conv("conv_stem", input, 2)));
    for (size_t stage = 0; stage < family.strides.size(); ++stage)
        for (int block = 0; net.has(fmt::format("blocks.{}.{}.bn1", stage, block)); ++block)
            value = mobileBlock(net, family, fmt::format("blocks.{}.{}", stage, block), value,
                                block == 0 ? family.strides[stage] : 1,
                                stage < family.reluStages ? "relu" : family.activation);
    value = family.isVersionThree
                ? net.activate(family.activation, net.conv("conv_head", net.pool(value)))
                : net.pool(net.activate(family.activation, net.norm("bn2", net.conv("conv_head", value))));
    return net.linear("classifier", net.flatten(value));
}

} // namespace

Architecture timmArchitecture(const Json& config) {
    static const std::regex resNets(
        R"((wide_)?resne(t|xt)(10|14|18|26|34|50|101|152|200)[cdst]?(_2|_\d+x\d+d)?)");
    static const std::regex mobiles(
        R"(mobilenetv2_\d+d?|(tf_)?mobilenetv3_(large|small)(_minimal)?_\d+|(tf_)?efficientnet_(b|lite)\d)");
    const std::string name = formats::textOf(config, "architecture").substr(0, 100);
    // Other arguments can change what no tensor shows, such as the strides.
    for (const auto& [key, value] : formats::member(config, "model_args").items())
        if (key != "in_chans" && key != "num_classes" && !key.starts_with("drop_") &&
            (key != "global_pool" || value != "avg"))
            return nullptr;
    if (formats::textOf(config, "global_pool", "avg") != "avg")
        return nullptr;
    if (std::regex_match(name, resNets))
        return timmResNet;
    if (std::regex_match(name, mobiles))
        return timmMobile;
    return nullptr;
}

} // namespace jostle::safetensors
