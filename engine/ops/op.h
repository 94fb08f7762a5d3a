#pragma once

#include "graph/graph.h"
#include "runtime/primitive_steps.h"

namespace jostle {

struct Operand {
    Shape shape;
    bool varies = false; ///< Depends on the graph's input, not only on weights.
};

using Operands = std::vector<Operand>;

/// The work of later nodes that a convolution or dense layer takes over, in this order.
struct Epilogue {
    std::optional<Value> scale; ///< One value, or one for each channel; so is the shift.
    std::optional<Value> shift;
    std::optional<Value> addend;
    std::optional<steps::Eltwise> activation;
};

struct Lowering {
    Builder& builder;
    const Node& node;
    std::vector<Value> inputs;
    Shape shape; ///< Of the output.
    Epilogue epilogue;
    bool training = false; ///< See `PlanOptions::trainingNodes`.
};

/// An op's shapes, forward steps and gradient.
class Op {
public:
    Op(size_t fewestInputs, size_t mostInputs) : fewestInputs(fewestInputs), mostInputs(mostInputs) {}
    virtual ~Op() = default;

    /// Refuses attributes and operands that don't fit, so `lower` can trust them.
    virtual Shape shape(const Node& node, const Operands& inputs) const = 0;

    /// Whether operands stacked along axis 0 give their results stacked along axis 0.
    virtual bool keepsSamplesApart(const Node& node, const Operands& inputs) const = 0;

    /// Emits the forward steps, and leaves the gradient rule with the builder.
    virtual Value lower(const Lowering& lowering) const = 0;

    const size_t fewestInputs;
    const size_t mostInputs;
};

using OpTable = std::map<std::string, std::shared_ptr<const Op>, std::less<>>;

/// Every op that a graph can hold, by name.
const OpTable& allOps();

/// The shape of a node's output. An error names the node and its operands' shapes.
Operand inferOutput(const Node& node, const Operands& inputs);

using ShapeTable = std::map<std::string, Operand, std::less<>>;

/// Every value of the graph, when axis 0 of its input is `batch`.
ShapeTable inferShapes(const Graph& graph, int64_t batch);

Operands operandsOf(const Node& node, const ShapeTable& shapes);

/// Whether the graph can run at any batch size. If not, it still runs one sample at a time.
bool keepsSamplesApart(const Graph& graph);

} // namespace jostle
