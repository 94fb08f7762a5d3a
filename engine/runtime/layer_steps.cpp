#include "runtime/layer_steps.h"

#include "core/threads.h"
#include "kernels/layer_kernels.h"
#include "runtime/array_steps.h"

#include <fmt/format.h>

namespace jostle::steps {

Differentiable swish(Builder& builder, float alpha, const Value& input) {
    const Value result = builder.derive(input.shape, input.strides, {input});
    Step step{
        .name = "swish", .reads = {input.buffer}, .writes = {result.buffer}, .mayOverwrite = input.buffer};
    // The slopes take the memory that the input would have kept, and spare the gradient a second sigmoid.
    std::optional<Value> slopes;
    if (builder.needsGradient(input)) {
        slopes = builder.derive(input.shape, input.strides, {input});
        step.writes.push_back(slopes->buffer);
    }
    step.kernel = [=, count = input.count()](const Frame& frame) {
        splitRange(count, 1, [&](size_t begin, size_t end) {
            kernels::swish(frame[input] + begin, alpha, frame[result] + begin,
                           slopes ? frame[*slopes] + begin : nullptr, end - begin);
        });
    };
    builder.emit(std::move(step));
    return {result, [slopes, &builder](const Value& gradient) {
                return binary(builder, kernels::Binary::Multiply, gradient, slopes.value());
            }};
}

bool suitsDenseRow(const Convolution& convolution) {
    constexpr size_t cachedWeights = 128 << 10;
    const int64_t outputs = convolution.outputShape[1];
    return isPointwise(convolution) && elementCount(convolution.outputShape) == outputs &&
           static_cast<size_t>(outputs) >= kernels::fewestDenseOutputs &&
           convolution.kernel.count() <= cachedWeights;
}

Value multiplyRow(Builder& builder, const Convolution& convolution, const Value& input,
                  const std::optional<Value>& bias, Clamp clamp) {
    const int64_t inputs = convolution.inputShape[1];
    const int64_t outputs = convolution.outputShape[1];
    const Value weights = relayout(builder, convolution.kernel.withUnitAxes({outputs, inputs}), {1, outputs});
    Value result = builder.derive(convolution.outputShape, channelsLastStrides(convolution.outputShape),
                                  {input, weights, bias.value_or(weights)});
    const kernels::DenseRow layer{static_cast<size_t>(inputs), static_cast<size_t>(outputs), clamp.low,
                                  clamp.high};
    builder.emit({fmt::format("dense row {} to {}", inputs, outputs),
                  {input.buffer, weights.buffer, bias.value_or(weights).buffer},
                  {result.buffer},
                  [=](const Frame& frame) {
                      kernels::multiplyRow(layer, frame[input], frame[weights], bias ? frame[*bias] : nullptr,
                                           frame[result]);
                  }});
    return result;
}

} // namespace jostle::steps
