#pragma once

#include "runtime/convolution_steps.h"

namespace jostle::steps {

/// Whether the convolution has so few input channels, as an image has, that oneDNN's backward pass would
/// leave most of each vector empty.
bool isStem(const Convolution& convolution);

/// The input gradient, as a forward convolution whose channels are whole blocks of input pixels.
Value stemGradient(Builder& builder, const Convolution& convolution, const Value& gradient);

} // namespace jostle::steps
