#pragma once

#include "runtime/convolution_steps.h"

/// Steps on values whose samples lie innermost. oneDNN fills its vectors with channels, and so runs the first
/// layers of small networks at a fifth of this speed. None records a gradient rule.
namespace jostle::steps {

/// Pixels, then channels, then samples.
Shape samplesLastStrides(const Shape& shape);
/// Whether a batch on one core is better off here.
bool suitsLanes(const Convolution& convolution);
bool isInLanes(const Value& value);

/// `clamp` is an activation for which `isClamp` holds.
Value convolveLanes(Builder& builder, const Convolution& convolution, const Value& input,
                    const std::optional<Value>& bias, const std::optional<Eltwise>& clamp);
WeightGradients weightGradientsInLanes(Builder& builder, const Convolution& convolution, const Value& input,
                                       const Value& gradient);
Value convolveLanesBackward(Builder& builder, const Convolution& convolution, const Value& gradient);

Differentiable maxPoolLanes(Builder& builder, const Window& window, const Value& input, const Shape& shape);

} // namespace jostle::steps
