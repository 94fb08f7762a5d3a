#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "ops/window.h"
#include "runtime/array_steps.h"
#include "runtime/lane_steps.h"

namespace jostle {
namespace {

using kernels::Binary;

Shape windowOf(const Shape& kernel) {
    return {kernel.begin() + 2, kernel.end()};
}

/// A smooth activation's gradient needs its input, so it then stays a step of its own. Swish always does,
/// since that step is faster than oneDNN's fused one.
bool joinsConvolution(const steps::Eltwise& activation, bool differentiated) {
    if (differentiated)
        return steps::clampOf(activation).has_value();
    return activation.kind != steps::Eltwise::Kind::Swish;
}

class Conv final : public LayerOp {
public:
    Conv() : LayerOp(2, 3) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        const Shape& input = inputs[0].shape;
        const Shape& kernel = inputs[1].shape;
        if (inputs[1].varies || (inputs.size() > 2 && inputs[2].varies))
            refuse("Its weights depend on the input.");
        if (kernel.size() != input.size() || kernel.size() < 3)
            refuse("Its kernel and its input need the same number of axes, three or more.");
        const int64_t groups = node.integer("group", 1);
        if (groups < 1 || kernel[0] % groups != 0 || input[1] != kernel[1] * groups)
            refuse("Its channels don't fit {} groups.", groups);
        if (inputs.size() > 2 && inputs[2].shape != Shape{kernel[0]})
            refuse("Its bias needs one value for each output channel.");
        Shape shape = placeWindow(node, input, windowOf(kernel)).outputShape;
        shape[1] = kernel[0];
        return shape;
    }

    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Role roleOfInput(size_t position, bool) const override {
        return position == 1 ? Role::Kernel : Role::Bias;
    }

    size_t filterAxis(size_t, size_t) const override { return 0; }
    size_t channelAxis(size_t) const override { return 1; }

    int64_t fanIn(const Operands& inputs, size_t position) const override {
        const Shape& kernel = inputs[position].shape;
        return elementCount({kernel.begin() + 1, kernel.end()});
    }

    int64_t multiplyAdds(const Operands& inputs, const Shape& output) const override {
        return elementCount(output) * fanIn(inputs, 1);
    }

    bool takesEpilogue(const Operands&) const override { return true; }
    bool takesPadding() const override { return true; }
    bool makesFeatureMaps() const override { return true; }

    Value lower(const Lowering& lowering) const override {
        const auto& inputs = lowering.inputs;
        const steps::Convolution convolution{
            placeWindow(lowering.node, inputs[0].shape, windowOf(inputs[1].shape)).window,
            lowering.node.integer("group", 1), inputs[1], inputs[0].shape, lowering.shape};
        return functions::convolve(lowering.builder, convolution, inputs[0],
                                   inputs.size() > 2 ? std::optional(inputs[2]) : std::nullopt,
                                   lowering.epilogue);
    }
};

} // namespace

Value functions::convolve(Builder& builder, steps::Convolution convolution, const Value& input,
                          std::optional<Value> bias, const Epilogue& epilogue) {
    if (epilogue.scale) {
        Shape perOutput(convolution.kernel.rank(), 1);
        perOutput[0] = elementCount(epilogue.scale->shape);
        convolution.kernel =
            binary(builder, Binary::Multiply, convolution.kernel, epilogue.scale->withUnitAxes(perOutput));
        if (bias)
            bias = binary(builder, Binary::Multiply, *bias, *epilogue.scale);
    }
    if (epilogue.shift)
        bias = binary(builder, Binary::Add,
                      bias ? *bias : builder.literal(Tensor::filled({convolution.outputShape[1]}, 0)),
                      *epilogue.shift);

    const auto addend = epilogue.addend;
    const bool differentiated = builder.needsGradient(input) || builder.needsGradient(convolution.kernel) ||
                                (bias && builder.needsGradient(*bias)) ||
                                (addend && builder.needsGradient(*addend));
    const bool fused = epilogue.activation && joinsConvolution(*epilogue.activation, differentiated);
    const auto activation = fused ? epilogue.activation : std::nullopt;
    const bool inLanes = differentiated && !addend && steps::suitsLanes(convolution);
    const Value source = inLanes ? relayout(builder, input, steps::samplesLastStrides(input.shape))
                                 : channelsLast(builder, input);
    const Value result = inLanes ? steps::convolveLanes(builder, convolution, source, bias, activation)
                                 : steps::convolve(builder, convolution, source, {bias, addend, activation});

    if (differentiated) {
        const auto throughClamp = fused ? clampGradient(builder, *epilogue.activation, result) : nullptr;
        builder.onBackward(result, [=, &builder](const Value& outer) {
            const Value gradient = throughClamp ? throughClamp(outer) : outer;
            if (addend)
                builder.addGradient(*addend, gradient);
            if (builder.needsGradient(convolution.kernel)) {
                const auto weightGradients = inLanes ? steps::weightGradientsInLanes : steps::weightGradients;
                const auto [ofKernel, ofBias] = weightGradients(builder, convolution, source, gradient);
                builder.addGradient(convolution.kernel, ofKernel);
                if (bias)
                    builder.addGradient(*bias, ofBias);
            } else if (bias && builder.needsGradient(*bias)) {
                Shape perChannel(gradient.rank(), 1);
                perChannel[1] = gradient.shape[1];
                builder.addGradient(
                    *bias,
                    steps::reduceTo(builder, Binary::Add, gradient, perChannel).withUnitAxes(bias->shape));
            }

            if (builder.needsGradient(source))
                builder.addGradient(source, inLanes
                                                ? steps::convolveLanesBackward(builder, convolution, gradient)
                                                : steps::convolveBackward(builder, convolution, gradient,
                                                                          builder.takeGradient(source)));
        });
    }
    return epilogue.activation && !fused ? activate(builder, *epilogue.activation, result) : result;
}

void addConvolutionOps(OpTable& table) {
    table["Conv"] = std::make_shared<Conv>();
}

} // namespace jostle
