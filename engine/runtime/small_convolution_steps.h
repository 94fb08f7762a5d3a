#pragma once

#include "runtime/convolution_steps.h"

/// The steps of `kernels/small_convolution.h`.
namespace jostle::steps {

/// Whether the layer takes only a few microseconds, its whole batch included.
bool isSmall(const Convolution& convolution);

Value convolveSmall(Builder& builder, const Convolution& convolution, const Value& input,
                    const std::optional<Value>& bias, Clamp clamp);

} // namespace jostle::steps
