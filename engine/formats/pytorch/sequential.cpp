#include "core/limits.h"
#include "formats/consumption.h"
#include "formats/pytorch/operators.h"
#include "formats/pytorch/readers.h"

#include <algorithm>

// A pickled nn.Sequential. A standard layer's attributes have the names of its operator's arguments.
namespace jostle::pytorch {
namespace {

/// One standard layer, as a call that lacks only its input.
struct StoredLayer {
    std::string prefix; ///< The names of its tensors start with this, as in "0.".
    std::string type;
    std::string op;
    Json arguments = Json::object();
    StateDict tensors; ///< These are under the names of the arguments that they are.
};

std::string operatorOfLayer(std::string_view type) {
    static const std::map<std::string_view, std::string> ops = {{"Conv2d", "conv2d"},
                                                                {"Linear", "linear"},
                                                                {"BatchNorm1d", "batch_norm"},
                                                                {"BatchNorm2d", "batch_norm"},
                                                                {"LayerNorm", "layer_norm"},
                                                                {"GroupNorm", "group_norm"},
                                                                {"MaxPool2d", "max_pool2d"},
                                                                {"AvgPool2d", "avg_pool2d"},
                                                                {"AdaptiveAvgPool2d", "adaptive_avg_pool2d"},
                                                                {"AdaptiveMaxPool2d", "adaptive_max_pool2d"},
                                                                {"ReLU", "relu"},
                                                                {"ReLU6", "hardtanh"},
                                                                {"Hardtanh", "hardtanh"},
                                                                {"LeakyReLU", "leaky_relu"},
                                                                {"PReLU", "prelu"},
                                                                {"ELU", "elu"},
                                                                {"SELU", "selu"},
                                                                {"GELU", "gelu"},
                                                                {"SiLU", "silu"},
                                                                {"Mish", "mish"},
                                                                {"Sigmoid", "sigmoid"},
                                                                {"Hardsigmoid", "hardsigmoid"},
                                                                {"Hardswish", "hardswish"},
                                                                {"Tanh", "tanh"},
                                                                {"Softplus", "softplus"},
                                                                {"Softmax", "softmax"},
                                                                {"LogSoftmax", "log_softmax"},
                                                                {"Dropout", "dropout"},
                                                                {"Dropout2d", "feature_dropout"},
                                                                {"AlphaDropout", "alpha_dropout"},
                                                                {"Flatten", "flatten"},
                                                                {"Identity", "alias"}};
    const auto found = ops.find(type);
    if (found == ops.end())
        refuse("It has the layer {}, which Jostle doesn't read from a pickle. {}", type, exportAdvice);
    return found->second;
}

Json plainAttribute(const pickle::Value& value, std::string_view name) {
    using enum pickle::Value::Kind;
    switch (value.kind) {
    case None:
        return nullptr;
    case Integer:
        return value.integer;
    case Real:
        return value.real;
    case Text:
        return value.text;
    case List:
        return value.asIntegers();
    default:
        refuse("A layer's attribute \"{}\" is not supported.", name);
    }
}

const pickle::Value& attributeOfModule(const pickle::Value& module, std::string_view name) {
    const pickle::Value* found = module.state == nullptr ? nullptr : module.state->find(name);
    if (found == nullptr)
        refuse("One of its layers has no {}.", name);
    return *found;
}

/// Lays nested Sequentials out as one list.
class LayerCollector {
public:
    explicit LayerCollector(Checkpoint& checkpoint) : checkpoint_(checkpoint) {}

    void collect(const pickle::Value& module, const std::string& prefix, int depth) {
        constexpr size_t mostModules = 5000;
        if (depth > limits::jsonNesting || ++visits_ > mostModules)
            refuse("It has more than {} layers, or nests them more than {} deep.", mostModules,
                   limits::jsonNesting);
        if (!module.text.starts_with("torch.nn.modules.") || module.kind != pickle::Value::Kind::Object)
            refuse("One of its layers is not a module.");
        for (const char* hooks : {"_forward_hooks", "_forward_pre_hooks"})
            if (!attributeOfModule(module, hooks).entries.empty())
                refuse("One of its layers has a hook. {}", exportAdvice);
        if (!module.isObject("torch.nn.modules.container.Sequential")) {
            layers.push_back(readLayer(module, prefix));
            return;
        }
        for (const auto& [name, inner] : attributeOfModule(module, "_modules").entries)
            collect(*inner, fmt::format("{}{}.", prefix, name->asString().substr(0, 100)), depth + 1);
    }

    std::vector<StoredLayer> layers;

private:
    StoredLayer readLayer(const pickle::Value& module, const std::string& prefix) {
        if (const auto [first, isNew] = places_.emplace(&module, layers.size()); !isNew)
            return layers[first->second];
        StoredLayer layer{.prefix = prefix,
                          .type = std::string(module.text.substr(module.text.rfind('.') + 1))};
        layer.op = operatorOfLayer(layer.type);
        // These repeat a tensor's shape, or concern only training or memory.
        constexpr std::string_view spare = "_* *affine in_* out_* inplace num_channels num_features "
                                           "num_parameters init track_running_stats training";
        for (const auto& [key, value] : module.state->entries)
            if (!formats::isListed(key->asString(), spare))
                layer.arguments[std::string(key->text)] = plainAttribute(*value, key->text);
        if (layer.op == "conv2d")
            layer.arguments.erase("kernel_size");
        // The other values of these two are refused as arguments that the operator doesn't have.
        for (const auto& [name, usual] :
             {std::pair("padding_mode", Json("zeros")), std::pair("return_indices", Json(0))})
            if (formats::member(layer.arguments, name) == usual)
                layer.arguments.erase(name);
        for (const char* group : {"_parameters", "_buffers"})
            for (const auto& [key, value] : attributeOfModule(module, group).entries)
                if (const std::string name(key->asString());
                    value->kind != pickle::Value::Kind::None && name != "num_batches_tracked")
                    layer.tensors[name] = checkpoint_.tensor(*value, prefix + name);
        return layer;
    }

    Checkpoint& checkpoint_;
    std::map<const pickle::Value*, size_t> places_;
    size_t visits_ = 0;
};

ModelFile emitLayers(const std::vector<StoredLayer>& layers, const Shape& input) {
    std::string value = "input";
    formats::Emitter emit(value, input);
    // A layer that occurs twice uses the same weights again.
    std::map<TensorPtr, std::string> weights;
    for (const StoredLayer& layer : layers) {
        Json arguments = layer.arguments;
        arguments["self"] = tensorArgument(value);
        for (const auto& [name, tensor] : layer.tensors) {
            if (!weights.contains(tensor))
                weights[tensor] = emit.weight(layer.prefix + name, tensor);
            arguments[name] = tensorArgument(weights[tensor]);
        }
        emit.enter(layer.prefix + layer.type);
        try {
            value = emitCall(emit, layer.op, arguments).at(0);
        } catch (const InputError& error) {
            refuse("Its layer {}{}: {}", layer.prefix, layer.type, error.what());
        }
    }
    ModelFile model;
    emit.finish({{"output", value}}, model);
    return model;
}

/// The layers don't state the image's size, but a dense layer allows only some. This takes the first that
/// fits.
ModelFile emitForImages(const std::vector<StoredLayer>& layers, int64_t channels,
                        const ReadOptions& options) {
    std::vector<ImageSize> sizes{options.size};
    if (!options.sizeIsChosen)
        for (const int64_t side :
             channels == 1 ? Shape{28, 32, 48, 64, 96, 128, 224, 256} : Shape{32, 64, 96, 128, 224, 256, 28})
            sizes.push_back({side, side});
    std::string fault;
    for (const ImageSize size : sizes) {
        try {
            ModelFile model = emitLayers(layers, {1, channels, size.height, size.width});
            model.freeSize = true;
            return model;
        } catch (const InputError& error) {
            if (fault.empty())
                fault = error.what();
        }
    }
    refuse("It doesn't run on an image of {}×{}{}. {}", options.size.height, options.size.width,
           options.sizeIsChosen ? "" : ", or of another usual size; --input-size states its own", fault);
}

} // namespace

ModelFile readSequential(Checkpoint& checkpoint, const ReadOptions& options) {
    LayerCollector collector(checkpoint);
    collector.collect(checkpoint.root(), "", 0);
    const std::vector<StoredLayer>& layers = collector.layers;
    const auto first = std::ranges::find_if(
        layers, [](const StoredLayer& layer) { return layer.op == "conv2d" || layer.op == "linear"; });
    if (first == layers.end())
        refuse("It has no convolution and no dense layer.");
    const int64_t inputs = first->tensors.at("weight")->shape.at(1);
    if (first->op == "linear")
        return emitLayers(layers, {1, inputs});
    return emitForImages(
        layers, elementCount({inputs, formats::valueOr<int64_t>(first->arguments, "groups", 1)}), options);
}

} // namespace jostle::pytorch
