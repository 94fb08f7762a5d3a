#include "formats/architectures/layers.h"

#include "formats/consumption.h"
#include "io/text.h"

#include <algorithm>

namespace jostle::architectures {

Tensors::Tensors(const StateDict& state) : state_(state), prefix_(commonPrefix(namesOf(state))) {}

const TensorPtr& Tensors::at(const std::string& name) const {
    if (!contains(name) && formats::isListed(name, "classifier.* fc.* head.weight head.fc.*"))
        refuse("It has no classifier: it is a backbone, which gives features.");
    if (!contains(name))
        refuse("It has no tensor \"{}\", which its architecture needs.", name);
    return state_.at(prefix_ + name);
}

std::vector<std::string> Tensors::layersIn(const std::string& module) const {
    const std::string start = prefix_ + module + '.';
    std::vector<std::string> layers;
    for (auto each = state_.lower_bound(start); each != state_.end() && each->first.starts_with(start);
         ++each)
        if (const std::string name = each->first.substr(prefix_.size()); name.ends_with(".weight"))
            layers.push_back(name.substr(0, name.rfind('.')));
    std::ranges::sort(layers, naturalLess);
    return layers;
}

std::string numbered(std::string_view pattern, int index, int inner) {
    return fmt::format(fmt::runtime(pattern), index, index + 1, inner);
}

ConvNorm convNormIn(const std::string& module) {
    return {module + ".convolution", module + ".normalization"};
}

std::string Layers::tensor(const std::string& name) {
    // Transformers puts this prefix on a timm model that it wraps, and takes its tensors without it too.
    const std::string shown = prefix_ == "timm_model." ? name : prefix_ + name;
    if (!used_.contains(name))
        used_[name] = emit.weight(shown, at(name));
    return used_.at(name);
}

std::string Layers::normalisedInput() {
    for (const auto& [mean, deviation] : {std::pair("mu", "sigma"), std::pair("mean", "std")})
        if (contains(mean) && contains(deviation))
            return emit.op("Div", {emit.op("Sub", {input, tensor(mean)}), tensor(deviation)});
    return input;
}

std::string Layers::convolve(const std::string& layer, const std::string& value,
                             formats::Attributes attributes) {
    emit.enter(layer);
    std::vector inputs{value, tensor(layer + ".weight")};
    if (contains(layer + ".bias"))
        inputs.push_back(tensor(layer + ".bias"));
    const int64_t channels = emit.shape(inputs[1]).at(1);
    if (value == input && channels != emit.shape(value).at(1))
        refuse("Its first layer takes {}, but config.json states {}. Set num_channels there or, for timm, "
               "in_chans in model_args.",
               counted(static_cast<size_t>(channels), "channel"), emit.shape(value).at(1));
    attributes["group"] = emit.shape(value).at(1) / channels;
    return emit.op("Conv", inputs, std::move(attributes));
}

std::string Layers::conv(const std::string& layer, const std::string& value, int64_t stride) {
    formats::Attributes attributes{{"strides", Shape{stride, stride}}};
    if (padsLikeTensorFlow)
        attributes["auto_pad"] = "SAME_UPPER";
    else
        attributes["pads"] = Shape(4, (kernel(layer).at(2) - 1) / 2);
    return convolve(layer, value, attributes);
}

std::string Layers::patches(const std::string& layer, const std::string& value) {
    return convolve(layer, value, {{"strides", Shape{kernel(layer).at(2), kernel(layer).at(3)}}});
}

std::string Layers::norm(const std::string& layer, const std::string& value) {
    emit.enter(layer);
    return emit.op("BatchNormalization",
                   {value, tensor(layer + ".weight"), tensor(layer + ".bias"),
                    tensor(layer + ".running_mean"), tensor(layer + ".running_var")},
                   {{"epsilon", epsilon}});
}

std::string Layers::convNorm(const ConvNorm& layers, const std::string& value, int64_t stride) {
    return norm(layers.norm, conv(layers.conv, value, stride));
}

std::string Layers::layerNorm(const std::string& layer, const std::string& value) {
    emit.enter(layer);
    return emit.op("LayerNormalization", {value, tensor(layer + ".weight"), tensor(layer + ".bias")},
                   {{"epsilon", epsilon}});
}

std::string Layers::linear(const std::string& layer, const std::string& value, char separator) {
    emit.enter(layer);
    const std::string stem = layer + separator;
    const std::string product = emit.op("MatMul", {value, emit.transpose(tensor(stem + "weight"), {1, 0})});
    return contains(stem + "bias") ? emit.op("Add", {product, tensor(stem + "bias")}) : product;
}

std::string Layers::classify(const std::string& layer, const std::string& value) {
    const std::vector<std::string> inside = layersIn(layer);
    if (inside.size() > 1)
        refuse("Its classifier has several layers, and the weights don't show what lies between them.");
    return linear(inside.empty() ? layer : inside.front(), flatten(pool(value)));
}

std::string Layers::activate(const std::string& name, const std::string& value) {
    // PyTorch's default slope differs from Keras's, which the emitter would use.
    std::string result = name == "leaky_relu" ? emit.op("LeakyRelu", {value}) : emit.activate(name, value);
    if (result.empty())
        refuse("The activation \"{}\" is not supported.", name);
    return result;
}

std::string Layers::add(const std::string& first, const std::string& second) {
    // Broadcasting would hide that the network is another one.
    if (emit.shape(first) != emit.shape(second))
        refuse("One of its shortcuts would add {} to {}.", describe(emit.shape(first)),
               describe(emit.shape(second)));
    return emit.op("Add", {first, second});
}

std::string Layers::maxPool(const std::string& value) {
    return emit.op("MaxPool", {value},
                   {{"kernel_shape", Shape{3, 3}}, {"strides", Shape{2, 2}}, {"pads", Shape(4, 1)}});
}

std::string Layers::halve(const std::string& op, const std::string& value, bool roundsUp) {
    return emit.op(
        op, {value},
        {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{2, 2}}, {"ceil_mode", int64_t{roundsUp}}});
}

void Layers::finish(const std::string& logits, ModelFile& model) {
    std::vector<std::string> left;
    for (const auto& [name, tensor] : state_) {
        if (!unusedModule.empty() && name.starts_with(prefix_ + unusedModule + '.'))
            model.ignored.push_back(name);
        else if (!used_.contains(name.substr(prefix_.size())))
            left.push_back(name);
    }
    if (!left.empty())
        refuse(
            "Its architecture has no place for the tensors {}, so it is a variant that Jostle doesn't know.",
            joinSome(left));
    emit.finish({{"logits", logits}}, model);
}

} // namespace jostle::architectures
