#pragma once

#include "runtime/convolution_steps.h"

/// 3×3 convolutions of stride 1 by Winograd's method, which `kernels/winograd_kernels.h` describes.
namespace jostle::steps {

/// Whether the layer is of that kind, and is large enough to gain.
bool suitsWinograd(const Convolution& convolution);

Value convolveWinograd(Builder& builder, const Convolution& convolution, const Value& input,
                       const std::optional<Value>& bias, const std::optional<Value>& addend, Clamp clamp);

/// The gradient of the input, from that of the output, plus `addend`.
Value convolveWinogradBackward(Builder& builder, const Convolution& convolution, const Value& gradient,
                               const std::optional<Value>& addend);

} // namespace jostle::steps
