#include "formats/safetensors/state.h"

#include "io/binary_numbers.h"
#include "io/text.h"

#include <cstring>

namespace jostle::safetensors {

StateDict parseTensors(std::string_view bytes) {
    uint64_t headerSize = UINT64_MAX;
    if (bytes.size() >= sizeof headerSize)
        std::memcpy(&headerSize, bytes.data(), sizeof headerSize);
    if (bytes.size() < sizeof headerSize || headerSize > bytes.size() - sizeof headerSize)
        refuse("Its safetensors file is damaged, or cut short.");
    const Json header = formats::parseJson(bytes.substr(sizeof headerSize, headerSize), "safetensors header");
    const std::string_view data = bytes.substr(sizeof headerSize + headerSize);
    static const std::map<std::string, NumberType> types = {{"F32", NumberType::Float32},
                                                            {"F16", NumberType::Float16},
                                                            {"BF16", NumberType::BFloat16},
                                                            {"F64", NumberType::Float64}};
    StateDict state;
    size_t total = 0;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__" || name.ends_with("num_batches_tracked"))
            continue;
        const std::string type = entry.at("dtype");
        if (!types.contains(type))
            refuse("Its tensor \"{}\" is of type {}, which is not supported.", name, type);
        const auto shape = entry.at("shape").get<Shape>();
        const size_t size = static_cast<size_t>(elementCount(shape)) * byteWidth(types.at(type));
        const uint64_t begin = entry.at("data_offsets").at(0);
        // Tensors may not overlap, so together they fit the file.
        total += size;
        if (total > data.size() || begin > data.size() - size ||
            entry.at("data_offsets").at(1) != begin + size)
            refuse("Its tensor \"{}\" doesn't fit the file, which may be cut short.", name);
        state[name] = std::make_shared<const Tensor>(
            Tensor{shape, unpackNumbers<float>(data.substr(begin, size), types.at(type))});
    }
    return state;
}

Layers::Layers(StateDict state, const Shape& input) : emit("pixel_values", input) {
    // Transformers puts this prefix on the tensors of a timm model that it wraps.
    constexpr std::string_view wrapper = "timm_model.";
    for (auto& [name, tensor] : state)
        state_[name.substr(name.starts_with(wrapper) ? wrapper.size() : 0)] = std::move(tensor);
}

std::string Layers::tensor(const std::string& name) {
    if (!state_.contains(name) && (name.starts_with("classifier.") || name.starts_with("fc.")))
        refuse("It has no classifier: it is a backbone, which gives features.");
    if (!state_.contains(name))
        refuse("It has no tensor \"{}\", which its architecture needs.", name);
    if (!used_.contains(name))
        used_[name] = emit.weight(name, state_.at(name));
    return used_.at(name);
}

std::string Layers::conv(const std::string& layer, const std::string& value, int64_t stride) {
    emit.enter(layer);
    std::vector inputs{value, tensor(layer + ".weight")};
    if (state_.contains(layer + ".bias"))
        inputs.push_back(tensor(layer + ".bias"));
    const Shape kernel = emit.shape(inputs[1]);
    if (value == "pixel_values" && kernel.at(1) != emit.shape(value).at(1))
        refuse("Its first layer takes {}, but config.json states {}. Set num_channels there or, for timm, "
               "in_chans in model_args.",
               counted(static_cast<size_t>(kernel.at(1)), "channel"), emit.shape(value).at(1));
    formats::Attributes attributes{{"strides", Shape{stride, stride}},
                                   {"group", emit.shape(value).at(1) / kernel.at(1)}};
    if (padsLikeTensorFlow)
        attributes["auto_pad"] = "SAME_UPPER";
    else
        attributes["pads"] = Shape(4, (kernel.at(2) - 1) / 2);
    return emit.op("Conv", inputs, attributes);
}

std::string Layers::norm(const std::string& layer, const std::string& value) {
    emit.enter(layer);
    return emit.op("BatchNormalization",
                   {value, tensor(layer + ".weight"), tensor(layer + ".bias"),
                    tensor(layer + ".running_mean"), tensor(layer + ".running_var")},
                   {{"epsilon", epsilon}});
}

std::string Layers::linear(const std::string& layer, const std::string& value) {
    emit.enter(layer);
    const std::string product = emit.op("MatMul", {value, emit.transpose(tensor(layer + ".weight"), {1, 0})});
    return state_.contains(layer + ".bias") ? add(product, tensor(layer + ".bias")) : product;
}

std::string Layers::activate(const std::string& name, const std::string& value) {
    // PyTorch's default slope differs from Keras's, which the emitter would use.
    std::string result = name == "leaky_relu" ? emit.op("LeakyRelu", {value}) : emit.activate(name, value);
    if (result.empty())
        refuse("The activation \"{}\" is not supported.", name);
    return result;
}

std::string Layers::maxPool(const std::string& value) {
    return emit.op("MaxPool", {value},
                   {{"kernel_shape", Shape{3, 3}}, {"strides", Shape{2, 2}}, {"pads", Shape(4, 1)}});
}

void Layers::requireAllUsed() const {
    std::vector<std::string> left;
    for (const auto& [name, tensor] : state_)
        if (!used_.contains(name))
            left.push_back(name);
    if (!left.empty())
        refuse(
            "Its architecture has no place for the tensors {}, so it is a variant that Jostle doesn't know.",
            joinSome(left));
}

} // namespace jostle::safetensors
