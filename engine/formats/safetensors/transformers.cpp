#include "formats/safetensors/state.h"

#include <algorithm>
#include <cmath>

// The image classifiers of Hugging Face's Transformers.
namespace jostle::safetensors {
namespace {

using formats::textOf;
using formats::valueOr;

/// Emits a convolution, its batch norm and, unless `activation` is empty, an activation.
std::string convLayer(Layers& net, const std::string& layer, const std::string& input, int64_t stride,
                      const std::string& activation) {
    const std::string value =
        net.norm(layer + ".normalization", net.conv(layer + ".convolution", input, stride));
    return activation.empty() ? value : net.activate(activation, value);
}

std::string residualLayer(Layers& net, const Json& config, const std::string& layer, const std::string& input,
                          int64_t stride) {
    const int count = net.has(layer + ".layer.2.convolution") ? 3 : 2;
    const int strided = count == 2 || valueOr(config, "downsample_in_bottleneck", false) ? 0 : 1;
    std::string value = input;
    // Only the last activation follows the config.
    for (int index = 0; index < count; ++index)
        value = convLayer(net, fmt::format("{}.layer.{}", layer, index), value, index == strided ? stride : 1,
                          index + 1 < count ? "relu" : "");
    const std::string shortcut = net.has(layer + ".shortcut.convolution")
                                     ? convLayer(net, layer + ".shortcut", input, stride, "")
                                     : input;
    return net.activate(textOf(config, "hidden_act", "relu"), net.add(value, shortcut));
}

std::string resNet(Layers& net, const Json& config, const std::string& input) {
    std::string value = net.maxPool(
        convLayer(net, "resnet.embedder.embedder", input, 2, textOf(config, "hidden_act", "relu")));
    const auto nameOf = [](int stage, int layer) {
        return fmt::format("resnet.encoder.stages.{}.layers.{}", stage, layer);
    };
    for (int stage = 0; net.has(nameOf(stage, 0) + ".layer.0.convolution"); ++stage)
        for (int layer = 0; net.has(nameOf(stage, layer) + ".layer.0.convolution"); ++layer)
            value = residualLayer(
                net, config, nameOf(stage, layer), value,
                layer == 0 && (stage > 0 || valueOr(config, "downsample_in_first_stage", false)) ? 2 : 1);
    return net.linear("classifier.1", net.flatten(net.pool(value)));
}

/// Takes the padding and batch norm's epsilon from the config, and returns the name of the activation.
std::string setUpMobileNet(Layers& net, const Json& config) {
    net.padsLikeTensorFlow = valueOr(config, "tf_padding", true);
    net.epsilon = valueOr(config, "layer_norm_eps", 1e-3F);
    if (valueOr(config, "output_stride", 32) != 32)
        refuse("An output stride other than 32 is not supported.");
    return textOf(config, "hidden_act", "relu6");
}

std::string mobileNetV1(Layers& net, const Json& config, const std::string& input) {
    const std::string activation = setUpMobileNet(net, config);
    std::string value = convLayer(net, "mobilenet_v1.conv_stem", input, 2, activation);
    for (int layer = 0; layer < 26; ++layer)
        value = convLayer(net, fmt::format("mobilenet_v1.layer.{}", layer), value,
                          layer == 2 || layer == 6 || layer == 10 || layer == 22 ? 2 : 1, activation);
    return net.linear("classifier", net.flatten(net.pool(value)));
}

std::string mobileNetV2(Layers& net, const Json& config, const std::string& input) {
    const std::string activation = setUpMobileNet(net, config);
    const auto block = [&](const std::string& name, std::string value, int64_t stride) {
        if (net.has(name + ".expand_1x1.convolution"))
            value = convLayer(net, name + ".expand_1x1", value, 1, activation);
        return convLayer(net, name + ".reduce_1x1",
                         convLayer(net, name + ".conv_3x3", value, stride, activation), 1, "");
    };
    std::string value = block("mobilenet_v2.conv_stem",
                              convLayer(net, "mobilenet_v2.conv_stem.first_conv", input, 2, activation), 1);
    for (int layer = 0; layer < 16; ++layer) {
        const int64_t stride = layer == 0 || layer == 2 || layer == 5 || layer == 12 ? 2 : 1;
        const std::string inner = block(fmt::format("mobilenet_v2.layer.{}", layer), value, stride);
        value = stride == 1 && net.emit.shape(inner) == net.emit.shape(value) ? net.add(inner, value) : inner;
    }
    return net.linear("classifier",
                      net.flatten(net.pool(convLayer(net, "mobilenet_v2.conv_1x1", value, 1, activation))));
}

std::string selfAttention(Layers& net, const std::string& layer, const std::string& input, int64_t heads) {
    formats::Emitter& emit = net.emit;
    if (heads < 1 || emit.shape(input).back() % heads != 0)
        refuse("Its width can't be shared among {} attention heads.", heads);
    const int64_t width = emit.shape(input).back() / heads;
    const auto byHead = [&](const char* part, const Shape& order) {
        return emit.transpose(
            emit.reshape(net.linear(layer + ".attention." + part, input), {0, 0, heads, -1}), order);
    };
    const std::string query = emit.op(
        "Mul", {byHead("query", {0, 2, 1, 3}), emit.scalar(1 / std::sqrt(static_cast<double>(width)))});
    const std::string shares = emit.op("Softmax", {emit.op("MatMul", {query, byHead("key", {0, 2, 3, 1})})});
    const std::string mixed =
        emit.transpose(emit.op("MatMul", {shares, byHead("value", {0, 2, 1, 3})}), {0, 2, 1, 3});
    return net.linear(layer + ".output.dense", emit.reshape(mixed, {0, 0, -1}));
}

std::string visionTransformer(Layers& net, const Json& config, const std::string& input) {
    formats::Emitter& emit = net.emit;
    const auto norm = [&](const std::string& layer, const std::string& value) {
        emit.enter(layer);
        return emit.op("LayerNormalization",
                       {value, net.tensor(layer + ".weight"), net.tensor(layer + ".bias")},
                       {{"epsilon", valueOr(config, "layer_norm_eps", 1e-12F)}});
    };
    const double dropout = valueOr(config, "hidden_dropout_prob", 0.0);
    emit.enter("vit.embeddings");
    const std::string kernel = net.tensor("vit.embeddings.patch_embeddings.projection.weight");
    const Shape patch = emit.shape(kernel);
    std::string value =
        emit.op("Conv", {input, kernel, net.tensor("vit.embeddings.patch_embeddings.projection.bias")},
                {{"strides", Shape{patch.at(2), patch.at(3)}}});
    value = emit.reshape(emit.transpose(value, {0, 2, 3, 1}), {0, -1, patch[0]});
    value = emit.op("Concat", {net.tensor("vit.embeddings.cls_token"), value}, {{"axis", int64_t{1}}});
    const std::string positions = net.tensor("vit.embeddings.position_embeddings");
    if (emit.shape(positions) != emit.shape(value))
        refuse("Its position embeddings are for another image size.");
    value = emit.dropout(net.add(value, positions), dropout);
    for (int index = 0; net.has(fmt::format("vit.encoder.layer.{}.layernorm_before", index)); ++index) {
        const std::string layer = fmt::format("vit.encoder.layer.{}", index);
        const std::string attended =
            selfAttention(net, layer + ".attention", norm(layer + ".layernorm_before", value),
                          valueOr<int64_t>(config, "num_attention_heads", 12));
        value = net.add(emit.dropout(attended, dropout), value);
        const std::string inner =
            net.activate(textOf(config, "hidden_act", "gelu"),
                         net.linear(layer + ".intermediate.dense", norm(layer + ".layernorm_after", value)));
        const std::string mixed = net.linear(layer + ".output.dense", inner);
        value = net.add(emit.dropout(mixed, dropout), value);
    }
    return net.linear("classifier", norm("vit.layernorm", net.flatten(emit.slice(value, 1, 0, 1))));
}

} // namespace

Architecture transformersArchitecture(const Json& config) {
    static const std::map<std::string, Architecture> known = {{"resnet", resNet},
                                                              {"mobilenet_v1", mobileNetV1},
                                                              {"mobilenet_v2", mobileNetV2},
                                                              {"vit", visionTransformer}};
    const Json& classes = formats::member(config, "architectures");
    const bool classifies =
        classes.empty() || classes.at(0).get<std::string>().ends_with("ForImageClassification");
    const auto found = known.find(textOf(config, "model_type"));
    return classifies && found != known.end() ? found->second : nullptr;
}

} // namespace jostle::safetensors
