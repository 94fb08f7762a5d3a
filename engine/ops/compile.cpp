#include "ops/compile.h"

#include "core/threads.h"
#include "ops/functions.h"
#include "ops/fusion.h"
#include "runtime/array_steps.h"

namespace jostle {
namespace {

using kernels::Binary;
using Values = std::map<std::string, Value>;

std::vector<Value> lookUp(const Values& values, const std::vector<std::string>& names, size_t first = 0) {
    std::vector<Value> found;
    for (size_t i = first; i < names.size(); ++i)
        found.push_back(values.at(names[i]));
    return found;
}

Epilogue epilogueOf(Builder& builder, const FusedNode& fused, const Values& values) {
    Epilogue epilogue{.activation = fused.activation};
    if (!fused.addend.empty())
        epilogue.addend = values.at(fused.addend);
    const auto multiply = [&](const Value& factor) {
        epilogue.scale =
            epilogue.scale ? functions::binary(builder, Binary::Multiply, *epilogue.scale, factor) : factor;
        if (epilogue.shift)
            epilogue.shift = functions::binary(builder, Binary::Multiply, *epilogue.shift, factor);
    };
    const auto add = [&](const Value& term) {
        epilogue.shift =
            epilogue.shift ? functions::binary(builder, Binary::Add, *epilogue.shift, term) : term;
    };
    for (const Node& node : fused.affine) {
        const ChannelAffine affine = opOf(node).channelAffine(builder, node, lookUp(values, node.inputs, 1));
        if (affine.scale)
            multiply(*affine.scale);
        if (affine.shift)
            add(*affine.shift);
    }
    return epilogue;
}

Value bySample(Builder& builder, const Value& value, int64_t batch) {
    const Shape shape{batch, elementCount(value.shape) / batch};
    // The order within a sample doesn't matter.
    const bool samplesOutermost = batch == 1 || (value.shape[0] == batch && value.strides[0] == shape[1]);
    return {samplesOutermost ? value.buffer : functions::rowMajor(builder, value).buffer, shape,
            rowMajorStrides(shape)};
}

/// Gives one number for each sample: 0 if `value` and all the values before it are finite, and otherwise NaN.
Value addPoison(Builder& builder, const std::optional<Value>& before, const Value& value, int64_t batch) {
    const Value sums = steps::reduceTo(builder, Binary::Add, bySample(builder, value, batch), {batch, 1});
    const Value own = steps::binary(builder, Binary::Multiply, sums, builder.scalar(0));
    return before ? steps::binary(builder, Binary::Add, own, *before) : own;
}

} // namespace

Precision usablePrecision(Precision wanted) {
    return steps::hasBf16() ? wanted : Precision::Fp32;
}

std::shared_ptr<const Plan> compile(const Graph& graph, const PlanOptions& options) {
    // oneDNN sizes a primitive for the threads that it sees when the primitive is made.
    const ThreadScope scope(options.threads);
    const ShapeTable shapes = inferShapes(graph, options.batch);
    Builder builder(usablePrecision(options.precision), options.allowsWinograd && !options.catchesOverflow);
    Values values;
    const Shape& inputShape = shapes.at(graph.input).shape;
    values[graph.input] = builder.input(inputShape, rowMajorStrides(inputShape), options.inputGradient);
    for (size_t index = 0; index < graph.weights.size(); ++index)
        values[graph.weights[index].name] = builder.weight(
            graph.weights[index].shape, options.weightGradients && !options.fixedWeights.contains(index));

    std::optional<Value> poison;
    for (FusedNode fused : fuse(graph, shapes, options.watched, options.trainingNodes)) {
        // An activation may turn NaN into a number, so it has to run after the check for an overflow.
        std::optional<steps::Eltwise> lateActivation;
        if (options.catchesOverflow) {
            lateActivation = fused.activation;
            fused.activation.reset();
        }
        const Lowering lowering{builder,
                                fused.node,
                                lookUp(values, fused.node.inputs),
                                shapes.at(fused.output).shape,
                                epilogueOf(builder, fused, values),
                                options.trainingNodes.contains(fused.node.output)};
        values[fused.output] = opOf(fused.node).lower(lowering);
        if (options.catchesOverflow && shapes.at(fused.output).varies && layerOf(fused.node) != nullptr)
            poison = addPoison(builder, poison, values[fused.output], options.batch);
        if (lateActivation)
            values[fused.output] = functions::activate(builder, *lateActivation, values[fused.output]);
        if (fused.output == options.watched)
            builder.watch(values[fused.output]);
    }

    std::vector<Value> outputs = lookUp(values, graph.outputs);
    for (Value& output : outputs) {
        if (poison)
            output =
                functions::binary(builder, Binary::Add, bySample(builder, output, options.batch), *poison);
        output = functions::rowMajor(builder, output);
    }
    return std::make_shared<const Plan>(builder.finish(outputs), options.threads);
}

} // namespace jostle
