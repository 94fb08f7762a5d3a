#pragma once

#include "runtime/convolution_steps.h"

/// The steps of `kernels/layer_kernels.h`.
namespace jostle::steps {

Differentiable swish(Builder& builder, float alpha, const Value& input);

/// Whether the layer is a dense one on a single sample, with weights that stay in a core's own cache.
bool suitsDenseRow(const Convolution& convolution);

Value multiplyRow(Builder& builder, const Convolution& convolution, const Value& input,
                  const std::optional<Value>& bias, Clamp clamp);

} // namespace jostle::steps
