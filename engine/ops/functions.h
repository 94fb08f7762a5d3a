#pragma once

#include "kernels/kernels.h"
#include "ops/op.h"
#include "runtime/convolution_steps.h"

/// Pieces that ops are composed of. Each records its own gradient rule.
namespace jostle::functions {

using kernels::Binary;

/// A root's slope is infinite at zero, and would turn the whole gradient into NaN. It is taken here instead.
inline constexpr float besideZero = 1e-6F;

Value relayout(Builder& builder, const Value& value, const Shape& strides);
inline Value rowMajor(Builder& builder, const Value& value) {
    return relayout(builder, value, rowMajorStrides(value.shape));
}
Value channelsLast(Builder& builder, const Value& value);
Value reshape(Builder& builder, const Value& value, const Shape& shape);

Value binary(Builder& builder, Binary op, const Value& first, const Value& second);

/// The function that a node stands for, if it is one that a convolution can apply.
std::optional<steps::Eltwise> activationOf(const Node& node);

/// Records the gradient of a clamp that some step has applied to give `result`, and returns the rule.
std::function<Value(const Value& gradient)> clampGradient(Builder& builder, const steps::Eltwise& clamp,
                                                          const Value& result);

Value activate(Builder& builder, const steps::Eltwise& function, const Value& input);

/// Records that `step` takes `input` to its result, and returns the result.
Value record(Builder& builder, const Value& input, const steps::Differentiable& step);

Value pad(Builder& builder, const Value& input, const Shape& before, const Shape& after, float value);

/// A convolution with the epilogue's scale and shift folded into its weights.
Value convolve(Builder& builder, steps::Convolution convolution, const Value& input,
               std::optional<Value> bias, const Epilogue& epilogue);

} // namespace jostle::functions
