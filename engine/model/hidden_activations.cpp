#include "model/hidden_activations.h"

#include "io/digest.h"
#include "ops/op.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

namespace jostle {
namespace {

bool isRectifier(const Node& node) {
    return node.op == "Relu" || (node.op == "Clip" && node.real("min", -1) == 0);
}

bool isActivationFunction(const Node& node) {
    static const std::set<std::string> functions{"Elu",       "Erf",       "Gelu",  "HardSigmoid",
                                                 "HardSwish", "LeakyRelu", "PRelu", "Selu",
                                                 "Sigmoid",   "Softplus",  "Swish", "Tanh"};
    // A clip with one small bound only guards a logarithm or a division.
    const bool isHardTanh = node.op == "Clip" && node.has("min") && node.has("max");
    return functions.contains(node.op) || isRectifier(node) || isHardTanh;
}

/// A value that is a function of one earlier value, element by element.
struct Formula {
    std::string argument;
    bool activates = false;
    bool startsAtZero = false;
};

/// Returns nothing if the node mixes values, or has weights of its own.
std::optional<Formula> formulaOf(const Node& node, const std::map<std::string, Formula>& known,
                                 const ShapeTable& shapes) {
    static const std::set<std::string> arithmetic{"Add", "Clip", "Div", "Max", "Min", "Mul", "Pow", "Sub"};
    Formula formula{.activates = isActivationFunction(node), .startsAtZero = isRectifier(node)};
    if (!formula.activates && !arithmetic.contains(node.op))
        return std::nullopt;
    for (const std::string& input : node.inputs) {
        const Operand& operand = shapes.at(input);
        if (!operand.varies && (node.op == "PRelu" || elementCount(operand.shape) == 1))
            continue;
        const Formula inner = known.contains(input) ? known.at(input) : Formula{input};
        if (!operand.varies || (!formula.argument.empty() && formula.argument != inner.argument))
            return std::nullopt;
        formula.argument = inner.argument;
        formula.activates = formula.activates || inner.activates;
    }
    return formula;
}

std::set<std::string> valuesBetweenLayers(const Graph& graph, const ShapeTable& shapes) {
    std::set<std::string> afterALayer;
    for (const Node& node : graph.nodes) {
        const bool follows = std::ranges::any_of(
            node.inputs, [&](const std::string& input) { return afterALayer.contains(input); });
        if (follows || (layerOf(node) != nullptr && shapes.at(node.output).varies))
            afterALayer.insert(node.output);
    }
    std::set<std::string> beforeALayer;
    for (const Node& node : std::views::reverse(graph.nodes))
        if (layerOf(node) != nullptr || beforeALayer.contains(node.output))
            beforeALayer.insert(node.inputs.begin(), node.inputs.end());
    std::erase_if(afterALayer, [&](const std::string& value) { return !beforeALayer.contains(value); });
    return afterALayer;
}

} // namespace

std::vector<HiddenActivation> hiddenActivationsOf(const Graph& graph) {
    const ShapeTable shapes = inferShapes(graph, 1);
    std::map<std::string, Formula> formulas;
    std::set<std::string> leavingAFormula;
    for (const Node& node : graph.nodes) {
        if (const std::optional<Formula> formula = formulaOf(node, formulas, shapes))
            formulas[node.output] = *formula;
        else
            leavingAFormula.insert(node.inputs.begin(), node.inputs.end());
    }
    const std::set<std::string> hidden = valuesBetweenLayers(graph, shapes);
    std::vector<HiddenActivation> activations;
    for (const Node& node : graph.nodes) {
        const std::string& value = node.output;
        if (formulas.contains(value) && formulas.at(value).activates && leavingAFormula.contains(value) &&
            hidden.contains(value))
            activations.push_back({value, formulas.at(value).startsAtZero});
    }
    return activations;
}

void changeActivations(Graph& graph, const std::vector<HiddenActivation>& activations,
                       const ActivationChange& change) {
    std::vector<Node> nodes;
    // The new node takes over the name of the last one's output.
    const auto follow = [&nodes](Node node) {
        node.output = nodes.back().output;
        nodes.back().output = fmt::format("{} (before {})", node.output, node.op);
        node.inputs.insert(node.inputs.begin(), nodes.back().output);
        nodes.push_back(std::move(node));
    };
    for (const Node& node : graph.nodes) {
        nodes.push_back(node);
        const auto found = std::ranges::find(activations, node.output, &HiddenActivation::value);
        if (found == activations.end())
            continue;
        if (change.noise > 0) {
            const uint64_t key = Digest().add(change.seed).add(found->value).value();
            follow({.op = "AddNoise",
                    .inputs = {graph.input},
                    .attributes = {{"deviation", static_cast<float>(change.noise * found->rootMeanSquare)},
                                   {"key", std::bit_cast<int64_t>(key)}}});
        }
        if (change.bits) {
            const float steps = static_cast<float>((1 << *change.bits) - 1);
            // An activation that never varied is clipped to its one value, whatever the step.
            const float step = found->high > found->low ? (found->high - found->low) / steps : 1;
            follow({.op = "RoundToLevels",
                    .attributes = {{"min", found->low}, {"max", found->high}, {"step", step}}});
        }
    }
    graph.nodes = std::move(nodes);
}

} // namespace jostle
