#pragma once

#include "graph/graph.h"
#include "runtime/primitive_steps.h"

namespace jostle {

struct Operand {
    Shape shape;
    bool varies = false; ///< Whether it depends on the graph's input, and not only on weights.
};

using Operands = std::vector<Operand>;

/// The work of later nodes that a convolution or dense layer takes over, in this order.
struct Epilogue {
    /// The scale and the shift each have one value, or one for each channel.
    std::optional<Value> scale;
    std::optional<Value> shift;
    std::optional<Value> addend;
    std::optional<steps::Eltwise> activation;
};

/// All that an op needs to emit the steps of one node.
struct Lowering {
    Builder& builder;
    const Node& node;
    std::vector<Value> inputs;
    Shape shape; ///< The shape of the node's output.
    Epilogue epilogue;
    bool training = false; ///< See `PlanOptions::trainingNodes`.
};

/// The function x · scale + shift. Each part has one value, or one for each channel.
struct ChannelAffine {
    std::optional<Value> scale;
    std::optional<Value> shift;
};

/// The inputs of a normalisation that training keeps as running averages instead of learning them.
struct RunningStatistics {
    std::string mean;
    std::string variance;
    /// The share of the old statistics that a step keeps.
    float momentum = 0;
};

/// An op's shapes, forward steps and gradient, and the traits that the rest of the engine asks it for. The
/// traits' defaults suit an op without weights.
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

    /// The role of a weight that is the input at `position`. `afterFirstLayer` says whether the node is a
    /// layer or gets its data from one.
    virtual Role roleOfInput(size_t /*position*/, bool /*afterFirstLayer*/) const { return Role::Other; }

    /// Whether training learns a weight that is no statistic, and that first meets the data in this op.
    virtual bool learns(const WeightInfo& weight, const Shape& /*output*/) const {
        return weight.role != Role::Other;
    }

    /// The value at which fresh training starts a learned weight whose role is `Role::Other`. Without one,
    /// the weight starts as small random numbers.
    virtual std::optional<float> initialValue() const { return std::nullopt; }

    /// An op that has running statistics must also lower in training mode.
    virtual std::optional<RunningStatistics> runningStatistics(const Node&) const { return std::nullopt; }

    /// Whether the op only scales or shifts each channel of its first input by constants. The layer ahead of
    /// it can then fold `channelAffine` into its own weights. It is asked only if the output has that input's
    /// shape.
    virtual bool isChannelAffine(const Operands& /*inputs*/, size_t /*channelAxis*/) const { return false; }

    /// Emits the steps that compute that scale and shift. `constants` are the node's inputs after the first.
    virtual ChannelAffine channelAffine(Builder&, const Node&,
                                        const std::vector<Value>& /*constants*/) const {
        return {};
    }

    const size_t fewestInputs;
    const size_t mostInputs;
};

/// An op that sums products of its data and a kernel, such as a convolution or a matrix product. Layers take
/// nearly all of a model's time, and are where its values can overflow.
class LayerOp : public Op {
public:
    using Op::Op;

    Role roleOfInput(size_t position, bool afterFirstLayer) const override = 0;

    /// The axis that runs over the output channels, in the input at `position`, which has `rank` axes.
    virtual size_t filterAxis(size_t position, size_t rank) const = 0;

    /// The axis that runs over the channels, in an output that has `rank` axes.
    virtual size_t channelAxis(size_t rank) const = 0;

    /// How many values of the kernel at `position` go into one output value.
    virtual int64_t fanIn(const Operands& inputs, size_t position) const = 0;

    /// How many multiply-adds it takes to compute an output of this shape.
    virtual int64_t multiplyAdds(const Operands& inputs, const Shape& output) const = 0;

    /// Whether `lower` applies `Lowering::epilogue` for these operands.
    virtual bool takesEpilogue(const Operands& inputs) const = 0;

    /// Whether a Pad node ahead of the layer can be merged into its attribute "pads".
    virtual bool takesPadding() const = 0;

    /// Whether the output is a stack of feature maps, which Grad-CAM can weigh.
    virtual bool makesFeatureMaps() const = 0;
};

using OpTable = std::map<std::string, std::shared_ptr<const Op>, std::less<>>;

/// Every op that a graph can hold, by name.
const OpTable& allOps();

/// The op of a node. `inferOutput` has refused the nodes that have none.
const Op& opOf(const Node& node);

/// The node's op if that is a layer, and otherwise null.
const LayerOp* layerOf(const Node& node);

/// The shape of a node's output. An error names the node and its operands' shapes.
Operand inferOutput(const Node& node, const Operands& inputs);

using ShapeTable = std::map<std::string, Operand, std::less<>>;

/// Every value of the graph, when axis 0 of its input is `batch`.
ShapeTable inferShapes(const Graph& graph, int64_t batch);

Operands operandsOf(const Node& node, const ShapeTable& shapes);

/// Whether the graph can run at any batch size. If not, it still runs one sample at a time.
bool keepsSamplesApart(const Graph& graph);

} // namespace jostle
