#include "formats/emitter.h"

#include "core/limits.h"
#include <algorithm>

namespace jostle::formats {

Emitter::Emitter(const std::string& input, const Shape& shape)
    : importer_(source_, input, shape), names_{input}, varying_{input} {}

std::string Emitter::claim(const std::string& wanted) {
    std::string name = wanted;
    for (size_t serial = 2; name.empty() || names_.contains(name); ++serial)
        name = fmt::format("{}_{}", wanted, serial);
    names_.insert(name);
    return name;
}

std::string Emitter::weight(const std::string& name, TensorPtr tensor) {
    std::string own = claim(name);
    source_.tensors[own] = std::move(tensor);
    weightNames_.insert(own);
    return own;
}

std::string Emitter::constant(Constant value) {
    std::string name = claim(fmt::format("{} (constant {})", scope_, names_.size()));
    source_.tensors[name] = std::move(value);
    return name;
}

std::string Emitter::integers(const Shape& values) {
    return constant(
        {.shape = {std::ssize(values)}, .values = {values.begin(), values.end()}, .integral = true});
}

std::string Emitter::op(const std::string& type, std::vector<std::string> inputs, Attributes attributes) {
    onnxformat::SourceNode node;
    node.op = type;
    node.inputs = std::move(inputs);
    node.attributes = std::move(attributes);
    return op(std::move(node));
}

std::string Emitter::op(onnxformat::SourceNode node) {
    const std::string type = node.op;
    if (nodes_.size() > limits::graphNodes)
        refuse("It has more than {} ops.", limits::graphNodes);
    const std::string output = claim(fmt::format("{}/{}.{}", scope_, type, nodes_.size()));
    const bool depends =
        type != "Shape" && type != "Size" &&
        std::ranges::any_of(node.inputs, [&](const std::string& name) { return varies(name); });
    if (depends && !onnxformat::translations().contains(type))
        refuse("{} has no gradient, or is not supported on values that depend on the input.", type);
    node.output = output;
    node.outputs = {output};
    nodes_.push_back(std::move(node));
    importer_.declare(nodes_.back());
    if (depends) {
        importer_.import(nodes_.back());
        varying_.insert(output);
    }
    return output;
}

std::string Emitter::slice(const std::string& value, int64_t axis, int64_t start, int64_t end, int64_t step) {
    return op("Slice", {value, integers({start}), integers({end}), integers({axis}), integers({step})});
}

std::string Emitter::dropout(const std::string& value, double ratio) {
    return ratio > 0 && ratio < 1 ? op("Dropout", {value, scalar(ratio)}) : value;
}

std::string Emitter::activate(const std::string& name, const std::string& value) {
    const Attributes tanh{{"approximate", "tanh"}};
    const Attributes sixth{{"alpha", 1.0F / 6}};
    static const std::map<std::string, std::pair<std::string, Attributes>> ops = {
        {"linear", {"Identity", {}}},
        {"relu", {"Relu", {}}},
        {"relu6", {"Clip", {{"min", 0.0F}, {"max", 6.0F}}}},
        {"leaky_relu", {"LeakyRelu", {{"alpha", 0.2F}}}},
        {"elu", {"Elu", {}}},
        {"selu", {"Selu", {}}},
        {"gelu", {"Gelu", {}}},
        {"gelu_new", {"Gelu", tanh}},
        {"gelu_pytorch_tanh", {"Gelu", tanh}},
        {"sigmoid", {"Sigmoid", {}}},
        {"hard_sigmoid", {"HardSigmoid", sixth}},
        {"tanh", {"Tanh", {}}},
        {"silu", {"Swish", {}}},
        {"swish", {"Swish", {}}},
        {"hard_silu", {"HardSwish", {}}},
        {"hard_swish", {"HardSwish", {}}},
        {"hardswish", {"HardSwish", {}}},
        {"mish", {"Mish", {}}},
        {"softplus", {"Softplus", {}}},
        {"softsign", {"Softsign", {}}},
        {"exponential", {"Exp", {}}}};
    const auto found = ops.find(name);
    return found == ops.end() ? "" : op(found->second.first, {value}, found->second.second);
}

void Emitter::finish(const std::vector<std::pair<std::string, std::string>>& namesAndValues,
                     ModelFile& model) {
    for (const auto& [name, value] : namesAndValues) {
        const std::string operand = importer_.operand(value);
        importer_.graph.outputs.push_back(operand);
        model.outputNames.push_back(claim(name));
    }
    model.graph = std::move(importer_.graph);
    model.weights = std::move(importer_.weights);
    pruneUnused(model.graph, model.weights);
    for (WeightInfo& weight : model.graph.weights) {
        weight.isConstant = !weightNames_.contains(weight.name);
        if (!weight.isConstant)
            model.tensorNames.insert(weight.name);
    }
}

} // namespace jostle::formats
