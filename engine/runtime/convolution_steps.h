#pragma once

#include "runtime/primitive_steps.h"

#include <cmath>

namespace jostle::steps {

/// Activations are channels-last. The kernel is any view shaped outputs × inputs per group × window.
struct Convolution {
    Window window;
    int64_t groups = 1;
    Value kernel;
    Shape inputShape;
    Shape outputShape;
};

/// Whether each output pixel is one matrix's product with the input pixel in the same place.
bool isPointwise(const Convolution& convolution);

struct Clamp {
    float low = -INFINITY;
    float high = INFINITY;
};

/// Returns the bounds of a function that only clamps, such as ReLU. Its slope, 0 or 1, can be told from its
/// result.
std::optional<Clamp> clampOf(const Eltwise& function);

/// What a convolution does to its result before storing it, in this order.
struct ConvolutionTail {
    std::optional<Value> bias;
    std::optional<Value> addend;
    std::optional<Eltwise> activation;
};

Value convolve(Builder& builder, const Convolution& convolution, const Value& input,
               const ConvolutionTail& tail);

/// The gradients of a convolution's weights, summed over the batch.
struct WeightGradients {
    Value kernel; ///< It has the same strides as the kernel.
    Value bias;
};

WeightGradients weightGradients(Builder& builder, const Convolution& convolution, const Value& input,
                                const Value& gradient);

/// The gradient of the input, from that of the output, plus `addend`.
Value convolveBackward(Builder& builder, const Convolution& convolution, const Value& gradient,
                       const std::optional<Value>& addend);

} // namespace jostle::steps
