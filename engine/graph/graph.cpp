#include "graph/graph.h"

#include "core/error.h"

#include <numeric>
#include <ranges>
#include <set>

namespace jostle {
namespace {

template <class Type>
Type attributeOf(const Node& node, std::string_view name, const Type& otherwise) {
    const auto found = node.attributes.find(name);
    if (found == node.attributes.end())
        return otherwise;
    const Type* value = std::get_if<Type>(&found->second);
    if (value == nullptr)
        refuse("The attribute \"{}\" has the wrong type.", name);
    return *value;
}

Role roleOfInput(const Node& node, size_t position, bool afterFirstLayer) {
    if (node.op == "Conv")
        return position == 1 ? Role::Kernel : Role::Bias;
    if (node.op == "MatMul")
        return Role::Kernel;
    if (node.op == "BatchNormalization")
        return position == 1 ? Role::Scale : position == 2 ? Role::Bias : Role::Statistic;
    // Arithmetic ahead of the first layer is preprocessing.
    if (node.op == "Add" && afterFirstLayer)
        return Role::Bias;
    if (node.op == "Mul" && afterFirstLayer)
        return Role::Scale;
    return Role::Other;
}

} // namespace

int64_t Node::integer(std::string_view name, int64_t otherwise) const {
    return attributeOf(*this, name, otherwise);
}

float Node::real(std::string_view name, float otherwise) const {
    return attributeOf(*this, name, otherwise);
}

std::string Node::text(std::string_view name, const std::string& otherwise) const {
    return attributeOf(*this, name, otherwise);
}

std::vector<int64_t> Node::integers(std::string_view name, const std::vector<int64_t>& otherwise) const {
    return attributeOf(*this, name, otherwise);
}

std::string_view nameOf(Role role) {
    constexpr std::string_view names[] = {"kernel", "bias", "scale", "statistic", "other"};
    return names[static_cast<size_t>(role)];
}

void pruneUnused(Graph& graph, WeightSet& weights) {
    std::set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
    for (const Node& node : std::views::reverse(graph.nodes))
        if (needed.contains(node.output))
            needed.insert(node.inputs.begin(), node.inputs.end());
    std::erase_if(graph.nodes, [&](const Node& node) { return !needed.contains(node.output); });
    for (size_t i = 0; i < weights.size(); ++i)
        if (!needed.contains(graph.weights[i].name))
            weights[i] = nullptr;
    std::erase(weights, nullptr);
    std::erase_if(graph.weights, [&](const WeightInfo& weight) { return !needed.contains(weight.name); });
}

size_t filterAxisOf(const Graph& graph, size_t weight) {
    std::string value = graph.weights[weight].name;
    std::vector<size_t> origins(graph.weights[weight].shape.size());
    std::iota(origins.begin(), origins.end(), 0);
    for (const Node& node : graph.nodes) {
        if (origins.empty() || std::ranges::count(node.inputs, value) == 0)
            continue;
        if (node.op != "Transpose")
            return node.op == "MatMul" && node.inputs[1] == value ? origins.back() : origins.front();
        std::vector<size_t> moved;
        for (const int64_t axis : node.integers("perm"))
            moved.push_back(origins[static_cast<size_t>(axis)]);
        origins = moved;
        value = node.output;
    }
    return 0;
}

void assignRoles(Graph& graph) {
    // For each value that is computed from weights alone, the weight that it mainly stands for.
    std::map<std::string, WeightInfo*> origins;
    for (WeightInfo& weight : graph.weights)
        origins[weight.name] = &weight;
    std::set<std::string> layerOutputs;
    const auto prominence = [](const WeightInfo& weight) {
        return std::pair(elementCount(weight.shape), weight.role != Role::Statistic);
    };

    for (const Node& node : graph.nodes) {
        WeightInfo* largest = nullptr;
        bool varies = false;
        bool afterFirstLayer = node.op == "Conv" || node.op == "MatMul";
        for (const std::string& input : node.inputs) {
            const auto origin = origins.find(input);
            if (origin == origins.end())
                varies = true;
            else if (largest == nullptr || prominence(*origin->second) > prominence(*largest))
                largest = origin->second;
            afterFirstLayer = afterFirstLayer || layerOutputs.contains(input);
        }
        if (!varies) {
            // A variance, in a batch norm that is written out.
            if (node.op == "Sqrt" && !largest->shape.empty())
                largest->role = Role::Statistic;
            origins[node.output] = largest;
            continue;
        }
        if (afterFirstLayer)
            layerOutputs.insert(node.output);
        for (size_t position = 0; position < node.inputs.size(); ++position) {
            const auto origin = origins.find(node.inputs[position]);
            // A scalar in a sum or product is a constant of some formula, not a learned value.
            if (origin != origins.end() && origin->second->role == Role::Other &&
                !origin->second->shape.empty())
                origin->second->role = roleOfInput(node, position, afterFirstLayer);
        }
    }
}

} // namespace jostle
