#include "formats/keras/layers.h"

#include "formats/consumption.h"
#include "formats/keras/region_layers.h"
#include "formats/keras/sequence_layers.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle::keras {
namespace {

using formats::member;
using formats::textOf;

Shape extentsOf(const Json& value, size_t count) {
    return value.is_array() ? value.get<Shape>() : Shape(count, value.is_null() ? 1 : value.get<int64_t>());
}

/// The axes between the batch and the channels.
size_t windowRank(Call& call) {
    const size_t rank = call.emit.shape(call.input()).size();
    if (rank < 3)
        refuse("It needs an input with channels and at least one more axis.");
    return rank - 2;
}

/// Runs `work` on the input with its channels last, wherever the layer has them.
std::string withChannelsLast(Call& call, const std::function<std::string(const std::string&)>& work) {
    const std::string format = call.config.text("data_format", "channels_last");
    if (format == "channels_last")
        return work(call.input());
    if (format != "channels_first")
        refuse("The data format \"{}\" is unknown.", format);
    return call.last.toFirst(work(call.last.toLast(call.input())));
}

std::string paddingOf(Call& call, std::string_view known) {
    std::string padding = lowerCase(call.config.text("padding", "valid"));
    if (!formats::isListed(padding, known))
        refuse("The padding \"{}\" is unknown.", padding);
    return padding;
}

/// Keras states an activation as a name, as a wrapped function or as a layer.
std::string activationNameIn(const Json& stated) {
    if (stated.is_string())
        return stated.get<std::string>();
    if (stated.is_null())
        return "linear";
    return textOf(stated, member(stated, "config").is_string() ? "config" : "class_name");
}

std::string activated(Call& call, const std::string& value) {
    const Json& stated = call.config["activation"];
    std::string name = activationNameIn(stated);
    if (stated.is_object() && member(stated, "config").is_object() && isSupportedLayer(name)) {
        Call inner{call.emit, call.last,         name,          formats::TrackedJson(stated.at("config")),
                   {value},   call.versionThree, call.warnings, call.weight};
        return emitLayer(inner);
    }
    // TensorFlow.js spells these two in camel case.
    if (name == "hardSigmoid")
        name = "hard_sigmoid";
    else if (name == "logSoftmax")
        name = "log_softmax";
    name = lowerCase(name);
    // TensorFlow's own softmax functions have a version in their names.
    if (name.ends_with("softmax_v2"))
        name.resize(name.size() - 3);
    else if (stated.is_object() ? !textOf(stated, "module").starts_with("keras")
                                : name == "leaky_relu" && !call.versionThree && call.type != "TFOpLambda")
        append(call.warnings, {customCodeWarning(name)});
    if (name == "softmax" || name == "log_softmax")
        return call.emit.op(name == "softmax" ? "Softmax" : "LogSoftmax", {value});
    return call.last.map(value, [&](const std::string& each) {
        // Keras 2 has a slope of 0.2, which is ONNX's default.
        const std::string result = name == "hard_sigmoid" && !call.versionThree
                                       ? call.emit.op("HardSigmoid", {each})
                                       : call.emit.activate(name, each);
        if (result.empty())
            refuse("The activation \"{}\" is not supported.", name);
        return result;
    });
}

std::string biased(Call& call, const std::string& value) {
    return call.config.valueOr("use_bias", true) ? call.last.binary("Add", value, call.weight("bias"))
                                                 : value;
}

std::string dense(Call& call) {
    if (call.config.valueOr("lora_rank", 0) != 0)
        refuse("LoRA layers are not supported.");
    return activated(call, biased(call, call.emit.op("MatMul", {call.input(), call.weight("kernel")})));
}

std::string convolution(Call& call) {
    const size_t rank = windowRank(call);
    const std::string padding = paddingOf(call, "valid same causal");
    formats::TensorFlowWindow window{extentsOf(call.config["strides"], rank),
                                     extentsOf(call.config["dilation_rate"], rank), padding == "same"};
    const bool separable = call.type.starts_with("Separable");
    const bool depthwise = separable || call.type.starts_with("Depthwise");
    return activated(
        call, withChannelsLast(call, [&](const std::string& input) {
            const std::string kernel =
                call.weight(depthwise && (separable || !call.versionThree) ? "depthwise_kernel" : "kernel");
            if (padding == "causal")
                window.pads = {std::clamp<int64_t>(window.dilations.at(0), 0, 1 << 20) *
                                   (call.emit.shape(kernel).at(0) - 1),
                               0};
            std::string value = call.last.convolve(input, kernel, depthwise, window);
            if (separable)
                value = call.last.convolve(value, call.weight("pointwise_kernel"), false, {Shape(rank, 1)});
            return biased(call, value);
        }));
}

std::string pooling(Call& call) {
    const size_t rank = windowRank(call);
    const bool most = call.type.find("Max") != std::string::npos;
    return withChannelsLast(call, [&](const std::string& input) {
        if (call.type.starts_with("Global")) {
            Shape axes;
            while (axes.size() < rank)
                axes.push_back(std::ssize(axes) + 1);
            return call.last.reduce(most ? "ReduceMax" : "ReduceMean", input, axes,
                                    call.config.valueOr("keepdims", false));
        }
        const Shape size = extentsOf(call.config.at("pool_size"), rank);
        const Json& strides = call.config["strides"];
        return call.last.pool(most ? "MaxPool" : "AveragePool", input, size,
                              {strides.is_null() ? size : extentsOf(strides, rank),
                               {},
                               paddingOf(call, "valid same") == "same"});
    });
}

/// Emits a padding layer, or a cropping layer as negative padding.
std::string border(Call& call) {
    const size_t rank = windowRank(call);
    const bool crops = call.type.starts_with("Cropping");
    const Json& amounts = call.config.at(crops ? "cropping" : "padding");
    Shape pads(2 * (rank + 2), 0);
    for (size_t axis = 0; axis < rank; ++axis) {
        const Shape ends = extentsOf(rank == 1 || !amounts.is_array() ? amounts : amounts.at(axis), 2);
        for (size_t end = 0; end < 2; ++end)
            pads[end * (rank + 2) + axis + 1] =
                std::clamp<int64_t>(ends.at(end), -INT32_MAX, INT32_MAX) * (crops ? -1 : 1);
    }
    return withChannelsLast(call, [&](const std::string& input) { return call.last.pad(input, pads); });
}

Shape axesOf(Call& call) {
    Shape axes = call.config["axis"].is_null() ? Shape() : extentsOf(call.config.at("axis"), 1);
    for (int64_t& axis : axes)
        axis = static_cast<int64_t>(resolveAxis(axis, call.emit.shape(call.input()).size()));
    std::ranges::sort(axes);
    return axes;
}

std::string batchNormalization(Call& call) {
    const Shape shape = call.emit.shape(call.input());
    const Shape axes = axesOf(call);
    if (axes != Shape{1} && axes != Shape{std::ssize(shape) - 1})
        refuse("Only the first or the last axis can hold its channels.");
    if (call.config.valueOr("renorm", false))
        refuse("Batch renormalisation is not supported.");
    const int64_t channels = shape[static_cast<size_t>(axes[0])];
    std::vector<std::string> parameters;
    for (const auto& [flag, part] : {std::pair("scale", "gamma"), std::pair("center", "beta")})
        parameters.push_back(call.config.valueOr(flag, true)
                                 ? call.weight(part)
                                 : call.emit.constant({{channels},
                                                       std::vector(static_cast<size_t>(channels),
                                                                   parameters.empty() ? 1.0 : 0.0)}));
    parameters.push_back(call.weight("moving_mean"));
    parameters.push_back(call.weight("moving_variance"));
    const std::string result =
        call.last.batchNorm(axes[0] == 1 ? call.last.toLast(call.input()) : call.input(), parameters,
                            call.config.valueOr("epsilon", 1e-3F), call.config.valueOr("momentum", 0.99F));
    return axes[0] == 1 ? call.last.toFirst(result) : result;
}

std::string layerNormalization(Call& call) {
    const Shape axes = axesOf(call);
    if (axes.empty() || axes[0] + std::ssize(axes) != std::ssize(call.emit.shape(call.input())) ||
        call.config.valueOr("rms_scaling", false))
        refuse("Only plain normalisation over the last axes is supported.");
    const std::string gamma = call.config.valueOr("scale", true) ? call.weight("gamma") : "";
    return call.emit.op("LayerNormalization",
                        {call.input(), gamma, call.config.valueOr("center", true) ? call.weight("beta") : ""},
                        {{"axis", axes[0]}, {"epsilon", call.config.valueOr("epsilon", 1e-3F)}});
}

std::string groupNormalization(Call& call) {
    const Shape shape = call.emit.shape(call.input());
    if (axesOf(call) != Shape{std::ssize(shape) - 1})
        refuse("Only the last axis can hold its channels.");
    const auto groups = call.config.at("groups").get<int64_t>();
    const std::string gamma = call.config.valueOr("scale", true) ? call.weight("gamma") : "";
    const std::string beta = call.config.valueOr("center", true) ? call.weight("beta") : "";
    return call.last.toLast(call.emit.op("GroupNormalization", {call.last.toFirst(call.input()), gamma, beta},
                                         {{"num_groups", groups == -1 ? shape.back() : groups},
                                          {"epsilon", call.config.valueOr("epsilon", 1e-3F)}}));
}

std::string rescaling(Call& call) {
    std::string value = call.input();
    for (const auto& [op, key] : {std::pair("Mul", "scale"), std::pair("Add", "offset")}) {
        const std::vector<double> numbers = numbersIn(call.config.at(key));
        value = call.last.binary(
            op, value,
            call.emit.constant({numbers.size() == 1 ? Shape() : Shape{std::ssize(numbers)}, numbers}));
    }
    return value;
}

std::string normalization(Call& call) {
    const Shape input = call.emit.shape(call.input());
    Shape shape(input.size(), 1);
    for (const int64_t axis : axesOf(call))
        shape[static_cast<size_t>(axis)] = input[static_cast<size_t>(axis)];
    const auto statistic = [&](const std::string& part) {
        const Json& stated = call.config[part];
        std::vector<double> values =
            stated.is_null() ? call.emit.fixed(call.weight(part)).values : numbersIn(stated);
        if (values.size() != 1 && std::ssize(values) != elementCount(shape))
            refuse("Its {} doesn't fit its input.", part);
        for (double& value : values)
            value = part == "mean" ? value : std::max(std::sqrt(value), 1e-7);
        return call.emit.constant({values.size() == 1 ? Shape() : shape, values});
    };
    const std::string mean = statistic("mean");
    const std::string deviation = statistic("variance");
    if (call.config.valueOr("invert", false))
        return call.last.binary("Add", call.last.binary("Mul", call.input(), deviation), mean);
    return call.last.binary("Div", call.last.binary("Sub", call.input(), mean), deviation);
}

std::string rectifier(Call& call) {
    const bool leaky = call.type == "LeakyReLU";
    // Some versions wrap these numbers as arrays.
    const auto number = [&](const std::string& key, double otherwise) {
        const Json& value = call.config[key];
        if (value.is_null())
            return static_cast<float>(otherwise);
        if (value.contains("value"))
            return static_cast<float>(value.at("value").get<double>());
        return static_cast<float>(numbersIn(value).at(0));
    };
    const float slope = number("negative_slope", number("alpha", leaky ? 0.3 : 0));
    const float most = number("max_value", INFINITY);
    if (number("threshold", 0) != 0)
        refuse("A threshold is not supported.");
    return call.last.map(call.input(), [&](const std::string& input) {
        if (slope == 0)
            return std::isinf(most) ? call.emit.op("Relu", {input})
                                    : call.emit.op("Clip", {input}, {{"min", 0.0F}, {"max", most}});
        const std::string value = call.emit.op("LeakyRelu", {input}, {{"alpha", slope}});
        return std::isinf(most) ? value : call.emit.op("Clip", {value}, {{"max", most}});
    });
}

std::string reshaping(Call& call) {
    if (call.type == "Flatten")
        return withChannelsLast(call,
                                [&](const std::string& input) { return call.emit.op("Flatten", {input}); });
    if (call.type == "Reshape" && !call.config.contains("target_shape"))
        refuse("keras.ops.reshape is not supported, but the Reshape layer is.");
    Shape target = call.config.at(call.type == "Permute" ? "dims" : "target_shape").get<Shape>();
    target.insert(target.begin(), 0);
    return call.type == "Permute" ? call.emit.transpose(call.input(), target)
                                  : call.emit.reshape(call.input(), target);
}

std::string merging(Call& call) {
    static const std::map<std::string, std::string> ops = {
        {"Add", "Add"},     {"Average", "Add"}, {"Subtract", "Sub"},   {"Multiply", "Mul"},
        {"Maximum", "Max"}, {"Minimum", "Min"}, {"TrueDivide", "Div"}, {"Divide", "Div"}};
    if (call.config.contains("axis"))
        refuse("It is a reduction of keras.ops, which is not supported.");
    std::string value = call.input();
    for (const std::string& other : std::span(call.allInputs()).subspan(1))
        value = call.last.binary(ops.at(call.type), value, other);
    return call.type == "Average"
               ? call.last.binary("Div", value, call.emit.scalar(static_cast<double>(call.inputs.size())))
               : value;
}

/// What Keras 2 makes of an operator on tensors.
std::string operatorLayer(Call& call) {
    static const std::map<std::string, std::string> types = {
        {"__operators__.add", "Add"},  {"nn.bias_add", "Add"},        {"math.add", "Add"},
        {"math.subtract", "Subtract"}, {"math.multiply", "Multiply"}, {"math.truediv", "Divide"},
        {"math.divide", "Divide"}};
    const std::string function = call.config.text("function");
    if (types.contains(function) && call.inputs.size() == 2) {
        call.type = types.at(function);
        return merging(call);
    }
    if (!function.starts_with("nn.") || call.inputs.size() != 1)
        refuse("The function tf.{} is not supported.", function);
    const Json config = {{"activation", function.substr(3)}};
    Call plain{call.emit,   call.last,         call.type,     formats::TrackedJson(config),
               call.inputs, call.versionThree, call.warnings, call.weight};
    return activated(plain, call.input());
}

std::string stacking(Call& call) {
    // Keras 3's op has the axis as a setting.
    const auto axis = call.config.valueOr<int64_t>("axis", 0);
    std::vector<std::string> parts = call.allInputs();
    for (std::string& part : parts)
        part = call.emit.op("Unsqueeze", {part, call.emit.integers({axis})});
    return call.emit.op("Concat", parts, {{"axis", axis}});
}

std::string dropout(Call& call) {
    const double rate = call.config.valueOr("rate", 0.0);
    // With a noise shape it drops whole parts, which elementwise dropout would be no stand-in for.
    call.isSkippedInTraining = !call.config["noise_shape"].is_null();
    if (call.isSkippedInTraining || call.staysInInference)
        return call.input();
    return call.last.map(call.input(),
                         [&](const std::string& input) { return call.emit.dropout(input, rate); });
}

std::string onlyInTraining(Call& call) {
    call.isSkippedInTraining = true;
    return call.input();
}

} // namespace

Warning customCodeWarning(const std::string& name) {
    return {"custom-code", fmt::format("\"{}\" is the model's own code, and is read as Keras's of that name. "
                                       "The results are wrong if the two differ.",
                                       name)};
}

std::vector<double> numbersIn(const Json& value) {
    if (value.is_object())
        return numbersIn(value.at("config").at("value"));
    if (!value.is_array())
        return {value.get<double>()};
    std::vector<double> all;
    for (const Json& part : value)
        std::ranges::copy(numbersIn(part), std::back_inserter(all));
    return all;
}

const LayerKind* kindOfLayer(const std::string& type) {
    static const auto table = [] {
        std::map<std::string, LayerKind> layers;
        const auto add = [&](std::initializer_list<const char*> types, Layer layer,
                             std::string_view harmless = {}) {
            for (const char* each : types)
                layers[each] = {layer, harmless};
        };
        add({"Dense"}, dense, "units lora_alpha");
        add({"Conv?D", "DepthwiseConv?D", "SeparableConv?D"}, convolution,
            "filters kernel_size groups depth_multiplier rank lora_rank lora_alpha");
        add({"MaxPooling?D", "AveragePooling?D", "GlobalMaxPooling?D", "GlobalAveragePooling?D"}, pooling);
        add({"ZeroPadding?D", "Cropping?D"}, border);
        add({"BatchNormalization", "BatchNormalizationV1", "SyncBatchNormalization"}, batchNormalization,
            "fused synchronized renorm_clipping renorm_momentum");
        add({"LayerNormalization"}, layerNormalization);
        add({"Rescaling"}, rescaling);
        add({"Normalization"}, normalization);
        add({"GroupNormalization"}, groupNormalization);
        add({"Resizing"}, resizingLayer, "bounding_box_format fill_mode fill_value");
        add({"UpSampling2D"}, upSamplingLayer);
        add({"CenterCrop", "RandomCrop"}, centreCropLayer, "bounding_box_format");
        add({"GetItem", "SlicingOpLambda"}, indexingLayer);
        add({"Stack"}, stacking);
        add({"SimpleRNN", "GRU", "LSTM"}, recurrentLayer,
            "units implementation unit_forget_bias unroll use_cudnn zero_output_for_mask");
        add({"Bidirectional"}, bidirectionalLayer);
        add({"TimeDistributed"}, timeDistributedLayer);
        add({"MultiHeadAttention"}, attentionLayer,
            "num_heads key_dim value_dim output_shape query_shape key_shape value_shape flash_attention "
            "softmax_robust_masking");
        add({"ReLU", "LeakyReLU"}, rectifier);
        add({"Flatten", "Reshape", "Permute"}, reshaping);
        add({"Add", "Average", "Subtract", "Multiply", "Maximum", "Minimum", "TrueDivide", "Divide"},
            merging);
        add({"TFOpLambda"}, operatorLayer);
        add({"Activation"}, [](Call& call) { return activated(call, call.input()); });
        add(
            {"Softmax"},
            [](Call& call) {
                if (axesOf(call).size() != 1)
                    refuse("Only a softmax over one axis is supported.");
                return call.emit.op("Softmax", {call.input()}, {{"axis", axesOf(call).at(0)}});
            },
            "robust_masking");
        add({"ELU"}, [](Call& call) {
            return call.emit.op("Elu", {call.input()}, {{"alpha", call.config.valueOr("alpha", 1.0F)}});
        });
        add(
            {"PReLU"}, [](Call& call) { return call.emit.op("PRelu", {call.input(), call.weight("alpha")}); },
            "shared_axes");
        add({"Concatenate"}, [](Call& call) {
            return call.last.concat(call.allInputs(), call.config.valueOr<int64_t>("axis", -1));
        });
        add({"Dropout"}, dropout);
        add({"Identity"}, [](Call& call) { return call.input(); });
        // Its factors are among the terms of training.
        add({"ActivityRegularization"}, [](Call& call) { return call.input(); }, "l1 l2");
        add({"GaussianNoise", "GaussianDropout", "AlphaDropout", "SpatialDropout?D", "StochasticDepth",
             "RandomFlip", "RandomRotation", "RandomZoom", "RandomTranslation", "RandomContrast",
             "RandomBrightness"},
            onlyInTraining, "*");
        // Keras Applications defines these two layers for ConvNeXt and Inception-ResNet.
        add(
            {"LayerScale"},
            [](Call& call) { return call.last.binary("Mul", call.input(), call.weight("gamma")); },
            "init_values projection_dim");
        add({"CustomScaleLayer"}, [](Call& call) {
            return call.last.binary(
                "Add", call.input(),
                call.last.binary("Mul", call.input(1), call.emit.scalar(call.config.at("scale"))));
        });
        return layers;
    }();
    const std::string plain = type.substr(type.rfind('>') + 1);
    const auto found =
        std::ranges::find_if(table, [&](const auto& entry) { return matchesGlob(entry.first, plain); });
    return found == table.end() ? nullptr : &found->second;
}

} // namespace jostle::keras
