#pragma once

#include "runtime/convolution_steps.h"

/// Steps on values whose samples lie innermost. oneDNN fills its vectors with channels, and so runs the first
/// layers of small networks at a fifth of this speed. None records a gradient rule.
namespace jostle::steps {

/// Strides that put the pixels outermost, then the channels, and the samples innermost.
Shape samplesLastStrides(const Shape& shape);
/// Whether this convolution runs faster in lanes than in oneDNN. That needs a batch that runs on one core.
bool suitsLanes(const Convolution& convolution);
bool isInLanes(const Value& value);

/// `clamp` is an activation for which `clampOf` has bounds.
Value convolveLanes(Builder& builder, const Convolution& convolution, const Value& input,
                    const std::optional<Value>& bias, const std::optional<Eltwise>& clamp);
WeightGradients weightGradientsInLanes(Builder& builder, const Convolution& convolution, const Value& input,
                                       const Value& gradient);
Value convolveLanesBackward(Builder& builder, const Convolution& convolution, const Value& gradient);

Differentiable maxPoolLanes(Builder& builder, const Window& window, const Value& input, const Shape& shape);

} // namespace jostle::steps
