#include "formats/onnx/importer.h"

#include "core/error.h"
#include "formats/consumption.h"
#include "formats/onnx/signatures.h"

#include <algorithm>
#include <ranges>

namespace jostle::onnxformat {
namespace {

constexpr size_t deepestNesting = 200;

/// An error that already names its node.
class NodeError : public InputError {
public:
    using InputError::InputError;
};

/// Floats neither truncate a quotient nor wrap around, as whole numbers do.
void refuseWholeNumberArithmetic(const std::string& op, int64_t type) {
    const bool truncates = !isFloatType(type) && formats::isListed(op, "Div Pow ReduceMean ReduceL2");
    const bool wraps = isLevelType(type) && formats::isListed(op, "Add Sub Mul Neg Abs");
    if (truncates || wraps)
        refuse("It computes in whole numbers, which is not supported. Cast its input to floats first.");
}

} // namespace

/// Marks a node as being worked on, to name it in errors and to bound the recursion.
class Importer::Visit {
public:
    Visit(Importer& importer, const SourceNode& node) : visiting_(importer.visiting_), node_(node) {
        if (visiting_.size() > deepestNesting)
            refuse("Its constants form a cycle, or are nested more than {} deep.", deepestNesting);
        visiting_.push_back(&node);
    }
    ~Visit() { visiting_.pop_back(); }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    template <class Work>
    auto run(Work work) const {
        try {
            requireConsumed(node_);
            return work();
        } catch (const NodeError&) {
            throw;
        } catch (const InputError& error) {
            throw NodeError(fmt::format("{} \"{}\": {}", node_.op, node_.output, error.what()));
        }
    }

private:
    std::vector<const SourceNode*>& visiting_;
    const SourceNode& node_;
};

Importer::Importer(const Source& source, const std::string& input, const Shape& shape)
    : source_(source), types_(source) {
    validateShape(shape);
    graph.input = input;
    graph.inputShape = shape;
    operands_[input] = input;
    shapes_[input] = {shape, true};
    for (const SourceNode& node : source.nodes)
        declare(node);
}

void Importer::declare(const SourceNode& node) {
    for (const std::string& output : node.outputs) {
        if (output.empty())
            continue;
        const bool isNew = producers_.emplace(output, &node).second;
        if (!isNew || output == graph.input || source_.tensors.contains(output))
            refuse("The value \"{}\" is defined twice.", output);
    }
    for (const std::string& name : node.inputs)
        ++readers_[name];
    types_.declare(node);
}

void Importer::import(const SourceNode& node) {

    if (!operands_.contains(node.output))
        translate(node);
}

void Importer::translate(const SourceNode& node) {
    const auto emitOps = [&] {
        refuseWholeNumberArithmetic(node.op, typeOf(node.output));
        return translations().at(node.op)(*this, node);
    };
    if (const std::string value = Visit(*this, node).run(emitOps); !value.empty() && node.hasOutput(0))
        define(node.output, value);
}

const SourceNode& Importer::producerOf(const std::string& name) const {
    const auto found = producers_.find(name);
    if (found == producers_.end())
        refuse("Nothing defines the value \"{}\".", name);
    return *found->second;
}

bool Importer::comesFromWeight(const std::string& name, int depth) const {
    if (const auto stored = source_.tensors.find(name); stored != source_.tensors.end())
        return std::holds_alternative<TensorPtr>(stored->second) &&
               !std::get<TensorPtr>(stored->second)->shape.empty();
    if (const auto known = operands_.find(name); known != operands_.end())
        return true;
    const auto producer = producers_.find(name);
    // The search is bounded in depth and to two inputs of each node, so that no file can make it long.
    constexpr int deepest = 12;
    if (producer == producers_.end() || depth > deepest || !translations().contains(producer->second->op))
        return false;
    // What can't be folded is computed when the weights are bound.
    if (!foldings().contains(producer->second->op))
        return true;
    // Whole numbers are no weights, even if they were cast from floats.
    if (producer->second->op.starts_with("Cast") && isIntegral(name))
        return false;
    const int conditions = producer->second->op == "Where" ? 1 : 0;
    return std::ranges::any_of(producer->second->inputs | std::views::drop(conditions) | std::views::take(2),
                               [&](const std::string& input) { return comesFromWeight(input, depth + 1); });
}

std::string Importer::operand(const std::string& name) {
    if (const auto known = operands_.find(name); known != operands_.end())
        return known->second;
    if (const auto stored = source_.tensors.find(name); stored != source_.tensors.end())
        if (const auto* tensor = std::get_if<TensorPtr>(&stored->second))
            return operands_[name] = addWeight(name, *tensor);

    if (comesFromWeight(name)) {
        const SourceNode& node = producerOf(name);
        // PyTorch stores equal weights once and names the others through Identity; they are still separate.
        const bool twin =
            node.op == "Identity" && source_.tensors.contains(node.input(0)) && readers_[node.input(0)] > 1;
        if (twin)
            return operands_[name] = addWeight(name, std::get<TensorPtr>(source_.tensors.at(node.input(0))));
        import(node);
        if (!operands_.contains(name))
            refuse("It uses \"{}\", an extra output of {} that Jostle doesn't compute.", name, node.op);
        return operands_.at(name);
    }
    const Constant& folded = constant(name);
    const Tensor tensor{folded.shape, {folded.values.begin(), folded.values.end()}};
    return operands_[name] = addWeight(name, std::make_shared<const Tensor>(tensor));
}

const Constant& Importer::constant(const std::string& name) {
    if (const auto known = constants_.find(name); known != constants_.end())
        return known->second;
    if (const auto stored = source_.tensors.find(name); stored != source_.tensors.end()) {
        const auto* tensor = std::get_if<TensorPtr>(&stored->second);
        if (tensor == nullptr)
            return std::get<Constant>(stored->second);
        return constants_[name] = {(*tensor)->shape, {(*tensor)->values.begin(), (*tensor)->values.end()}};
    }
    if (const auto known = operands_.find(name); known != operands_.end() && shapes_.at(known->second).varies)
        refuse("It needs \"{}\" to be fixed, but that depends on the input.", name);

    const SourceNode& node = producerOf(name);
    const auto folding = foldings().find(node.op);
    if (folding == foldings().end())
        refuse("It needs the fixed value \"{}\", which Jostle can't work out through {}.", name, node.op);
    std::vector<Constant> results = Visit(*this, node).run([&] { return folding->second(*this, node); });
    for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i)
        constants_[node.outputs[i]] = std::move(results[i]);
    if (!constants_.contains(name))
        refuse("{} has no output \"{}\".", node.op, name);
    return constants_.at(name);
}

bool Importer::isStoredEmpty(const std::string& name) const {
    const auto stored = source_.tensors.find(name);
    const auto* tensor = stored == source_.tensors.end() ? nullptr : std::get_if<TensorPtr>(&stored->second);
    return tensor != nullptr && (*tensor)->values.empty();
}

bool Importer::isStoredIntegral(const std::string& name) const {
    const auto stored = source_.tensors.find(name);
    return stored != source_.tensors.end() && std::holds_alternative<Constant>(stored->second);
}

Shape Importer::shapeOf(const std::string& name) {
    if (const auto folded = constants_.find(name); folded != constants_.end())
        return folded->second.shape;
    if (comesFromWeight(name))
        return shapes_.at(operand(name)).shape;
    const auto emitted = shapes_.find(name);
    return emitted != shapes_.end() ? emitted->second.shape : constant(name).shape;
}

std::optional<Shape> Importer::integers(const SourceNode& node, size_t index, std::string_view name) {
    if (node.hasInput(index))
        return constant(node.inputs[index]).integers();
    if (!node.has(name))
        return std::nullopt;
    const Shape values = node.integers(name);
    return Constant{{}, {values.begin(), values.end()}}.integers();
}

std::optional<float> Importer::real(const SourceNode& node, size_t index, std::string_view name) {
    if (!node.hasInput(index))
        return node.has(name) ? std::optional(node.real(name)) : std::nullopt;
    const Constant& value = constant(node.inputs[index]);
    if (value.values.size() != 1)
        refuse("Its {} must be one number.", name);
    return static_cast<float>(value.values[0]);
}

std::string Importer::freshName(const std::string& base) {
    std::string name;
    for (size_t serial = graph.nodes.size(); name.empty() || shapes_.contains(name) ||
                                             producers_.contains(name) || source_.tensors.contains(name);
         ++serial)
        name = fmt::format("{}#{}", base, serial);
    return name;
}

std::string Importer::addWeight(const std::string& name, TensorPtr tensor) {
    if (tensor->values.empty())
        refuse("The tensor \"{}\" is empty.", name);
    graph.weights.push_back({name, tensor->shape});
    shapes_[name] = {tensor->shape, false};
    weights.push_back(std::move(tensor));
    return name;
}

std::string Importer::emit(Node node) {
    // Errors should show the file's name for the node, not the graph's.
    node.output = visiting_.back()->output;
    Operand result;
    try {
        result = inferOutput(node, operandsOf(node, shapes_));
    } catch (const InputError& error) {
        throw NodeError(error.what());
    }
    node.output = freshName(node.output);
    shapes_[node.output] = result;
    graph.nodes.push_back(std::move(node));
    return graph.nodes.back().output;
}

std::string Importer::emitReshape(const std::string& input, Shape shape) {
    if (shape == shapes_.at(input).shape)
        return input;
    if (elementCount(shape) != elementCount(shapes_.at(input).shape))
        refuse("{} can't take the shape {}.", describe(shapes_.at(input).shape), describe(shape));
    if (!shape.empty())
        shape[0] = -1;
    return emit({"Reshape", {input}, {}, {{"shape", shape}}});
}

std::string Importer::emitTranspose(const std::string& input, const Shape& order) {
    const Operand operand = shapes_.at(input);
    Shape shape;
    Shape longAxes;
    for (const int64_t axis : order) {
        shape.push_back(operand.shape.at(static_cast<size_t>(axis)));
        if (shape.back() > 1)
            longAxes.push_back(axis);
    }
    if (operand.varies && !order.empty() && order[0] != 0 && std::ranges::is_sorted(longAxes))
        return emitReshape(input, shape);
    return emit({"Transpose", {input}, {}, {{"perm", order}}});
}

std::string Importer::emitSlice(const std::string& input, int64_t axis, int64_t start, int64_t extent,
                                int64_t step) {
    if (start == 0 && step == 1 && extent == shapes_.at(input).shape.at(static_cast<size_t>(axis)))
        return input;
    return emit(
        {"Slice", {input}, {}, {{"axis", axis}, {"start", start}, {"extent", extent}, {"step", step}}});
}

std::string Importer::emitWeight(const std::string& name, Tensor tensor) {
    return addWeight(shapes_.contains(name) ? freshName(name) : name,
                     std::make_shared<const Tensor>(std::move(tensor)));
}

std::string Importer::emitScalar(float value) {
    std::string name = emitWeight(freshName(visiting_.back()->output), {{}, {value}});
    graph.weights.back().isConstant = true;
    return name;
}

} // namespace jostle::onnxformat
