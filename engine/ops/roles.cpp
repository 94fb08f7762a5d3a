#include "ops/roles.h"

#include "ops/op.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

namespace jostle {
namespace {

/// The last of the node's inputs that is `value`, if any is.
std::optional<size_t> lastPositionOf(const Node& node, const std::string& value) {
    std::optional<size_t> last;
    for (size_t position = 0; position < node.inputs.size(); ++position)
        if (node.inputs[position] == value)
            last = position;
    return last;
}

struct StoredAxes {
    size_t filter = 0;
    size_t input = 0;
};

StoredAxes storedAxesOf(const Graph& graph, size_t weight) {
    // The weight may be transposed on its way to the layer, so this follows where each of its axes goes.
    std::string value = graph.weights[weight].name;
    std::vector<size_t> storedAxes(graph.weights[weight].shape.size());
    if (storedAxes.size() < 2)
        return {};
    std::iota(storedAxes.begin(), storedAxes.end(), 0);
    // In every layer's own order, the inputs' axis is next to the filters'.
    const auto around = [&](size_t filter) {
        return StoredAxes{storedAxes[filter], storedAxes[filter == 0 ? 1 : filter - 1]};
    };
    for (const Node& node : graph.nodes) {
        const std::optional<size_t> position = lastPositionOf(node, value);
        if (!position)
            continue;
        if (const LayerOp* layer = layerOf(node))
            return around(layer->filterAxis(*position, storedAxes.size()));
        value = node.output;
        if (node.op == "Slice")
            continue;
        if (node.op != "Transpose")
            return around(0);
        std::vector<size_t> moved;
        for (const int64_t axis : node.integers("perm"))
            moved.push_back(storedAxes[static_cast<size_t>(axis)]);
        storedAxes = moved;
    }
    return {0, 1};
}

} // namespace

void assignRoles(Graph& graph) {
    // For each value that is computed from weights alone, this holds the weight that it mainly stands for. A
    // value that joins weights stands for the others too, which follow that one.
    using Origins = std::vector<WeightInfo*>;
    std::map<std::string, Origins> origins;
    for (WeightInfo& weight : graph.weights)
        origins[weight.name] = {&weight};
    std::set<std::string> layerOutputs;
    // These values are measured from a weight, as weight norm and weight standardisation do.
    std::set<std::string> measures;
    const auto isMeasure = [&](const std::string& value) { return measures.contains(value); };
    const auto prominence = [](const WeightInfo& weight) {
        return std::tuple(!weight.isConstant, elementCount(weight.shape), weight.role != Role::Statistic);
    };

    for (const Node& node : graph.nodes) {
        Origins largest;
        bool varies = false;
        bool afterFirstLayer = layerOf(node) != nullptr;
        for (const std::string& input : node.inputs) {
            const auto origin = origins.find(input);
            if (origin == origins.end())
                varies = true;
            else if (largest.empty() || prominence(*origin->second.front()) > prominence(*largest.front()))
                largest = origin->second;
            afterFirstLayer = afterFirstLayer || layerOutputs.contains(input);
        }
        if (!varies) {
            if (node.op.starts_with("Reduce") || std::ranges::any_of(node.inputs, isMeasure))
                measures.insert(node.output);
            // A weight under a square root is the variance of a batch norm that is written out as arithmetic.
            if (node.op == "Sqrt" && !isMeasure(node.output) && !largest.front()->shape.empty())
                largest.front()->role = Role::Statistic;
            // An unrolled recurrent layer first multiplies its kernel by a fixed state.
            for (WeightInfo* weight : largest)
                if (layerOf(node) != nullptr && weight->role == Role::Other)
                    weight->role = Role::Kernel;
            if (node.op == "Concat")
                for (const std::string& input : node.inputs)
                    for (WeightInfo* weight : origins.at(input))
                        if (std::ranges::count(largest, weight) == 0)
                            largest.push_back(weight);
            origins[node.output] = largest;
            continue;
        }
        if (afterFirstLayer)
            layerOutputs.insert(node.output);
        for (size_t position = 0; position < node.inputs.size(); ++position) {
            const auto origin = origins.find(node.inputs[position]);
            if (origin == origins.end())
                continue;
            // A scalar in a sum or product is a constant of some formula, not a learned value.
            for (WeightInfo* weight : origin->second)
                if (weight->role == Role::Other && !weight->shape.empty())
                    weight->role = opOf(node).roleOfInput(position, afterFirstLayer);
        }
    }
    for (WeightInfo& weight : graph.weights)
        if (weight.isConstant)
            weight.role = Role::Other;
}

size_t filterAxisOf(const Graph& graph, size_t weight) {
    return storedAxesOf(graph, weight).filter;
}

size_t inputAxisOf(const Graph& graph, size_t weight) {
    return storedAxesOf(graph, weight).input;
}

} // namespace jostle
