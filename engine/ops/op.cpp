#include "ops/op.h"

#include "core/error.h"
#include "io/text.h"
#include "ops/families.h"

#include <algorithm>

namespace jostle {

const OpTable& allOps() {
    static const OpTable ops = [] {
        OpTable table;
        for (const auto add :
             {addActivationOps, addArithmeticOps, addConvolutionOps, addGatherOps, addHardwareOps,
              addMatMulOps, addNormalisationOps, addPointwiseOps, addPoolingOps, addRecurrentOps,
              addReductionOps, addRegionOps, addResizeOps, addSoftmaxOps, addViewOps})
            add(table);
        return table;
    }();
    return ops;
}

const Op& opOf(const Node& node) {
    return *allOps().at(node.op);
}

const LayerOp* layerOf(const Node& node) {
    return dynamic_cast<const LayerOp*>(&opOf(node));
}

Operand inferOutput(const Node& node, const Operands& inputs) {
    constexpr size_t mostAxes = 10;
    try {
        const auto op = allOps().find(node.op);
        if (op == allOps().end())
            refuse("There is no such op.");
        if (inputs.size() < op->second->fewestInputs || inputs.size() > op->second->mostInputs)
            refuse("It has {}.", counted(inputs.size(), "input"));
        Operand output{op->second->shape(node, inputs), std::ranges::any_of(inputs, &Operand::varies)};
        if (elementCount(output.shape) == 0)
            refuse("Its result is empty.");
        if (output.shape.size() > mostAxes)
            refuse("Its result has more than {} axes.", mostAxes);
        return output;
    } catch (const InputError& error) {
        std::vector<std::string> shapes;
        shapes.reserve(inputs.size());
        for (const Operand& input : inputs)
            shapes.push_back(describe(input.shape));
        refuse("{} \"{}\" on {}: {}", node.op, node.output, joinSome(shapes, 5), error.what());
    }
}

Operands operandsOf(const Node& node, const ShapeTable& shapes) {
    Operands operands;
    for (const std::string& input : node.inputs)
        operands.push_back(shapes.at(input));
    return operands;
}

ShapeTable inferShapes(const Graph& graph, int64_t batch) {
    ShapeTable shapes;
    shapes[graph.input] = {graph.inputShape, true};
    if (!graph.inputShape.empty())
        shapes[graph.input].shape[0] = batch;
    for (const WeightInfo& weight : graph.weights)
        shapes[weight.name] = {weight.shape, false};
    for (const Node& node : graph.nodes)
        shapes[node.output] = inferOutput(node, operandsOf(node, shapes));
    return shapes;
}

bool keepsSamplesApart(const Graph& graph) {
    const ShapeTable shapes = inferShapes(graph, graph.inputShape.at(0));
    return std::ranges::all_of(graph.nodes, [&](const Node& node) {
        return !shapes.at(node.output).varies || opOf(node).keepsSamplesApart(node, operandsOf(node, shapes));
    });
}

} // namespace jostle
