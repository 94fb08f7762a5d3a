#pragma once

#include "runtime/convolution_steps.h"

namespace jostle::steps {

/// Whether the convolution has so few input channels, as an image has, that oneDNN's backward pass would
/// leave most of each vector empty.
bool isStem(const Convolution& convolution);

/// The input gradient, as one matrix product that gives each window's share and a sum of the overlaps.
Value stemGradient(Builder& builder, const Convolution& convolution, const Value& gradient);

} // namespace jostle::steps
