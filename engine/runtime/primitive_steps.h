#pragma once

#include "runtime/builder.h"

/// Steps that are oneDNN primitives, described without its headers. None records a gradient rule.
namespace jostle::steps {

struct Eltwise {
    enum class Kind {
        LeakyRelu, ///< alpha is the slope below zero.
        Clip,      ///< Clips to [alpha, beta].
        Linear,    ///< alpha · x + beta
        Elu,
        Sigmoid,
        Tanh,
        Swish,
        HardSwish,
        Gelu,
        GeluByTanh,
        Softplus,
        Exp,
        Log,
        Sqrt,
        Abs
    };

    Kind kind = Kind::Linear;
    float alpha = 0;
    float beta = 0;
};

/// A sliding window over the axes after the first two.
struct Window {
    Shape kernel;
    Shape strides;
    Shape dilations;
    Shape padBegin;
    Shape padEnd;

    int64_t reach(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
};

/// A primitive's result, and a function that emits the gradient of its input from that of the result.
struct Differentiable {
    Value result;
    std::function<Value(const Value& gradient)> inputGradient;
};

enum class Pooling { Maximum, AverageWithPadding, AverageWithoutPadding };

struct ResponseNorm {
    int64_t size;
    float alpha;
    float beta;
    float bias;
};

/// Copies between two gapless views of the same shape whose axes lie in different orders.
void reorder(Builder& builder, const Value& from, const Value& to);

Differentiable eltwise(Builder& builder, const Eltwise& function, const Value& input);

/// These two take and give channels-last values.
Differentiable pool(Builder& builder, Pooling kind, const Window& window, const Value& input,
                    const Shape& shape);
Differentiable normaliseResponse(Builder& builder, const ResponseNorm& norm, const Value& input);

/// Both operands have the same rank, of two or more; leading axes broadcast. The result is row-major.
Value matmul(Builder& builder, const Value& first, const Value& second);

/// Whether the processor multiplies bf16 itself. Emulating it is slower than fp32.
bool hasBf16();

/// The version of the library in use, such as "2.6.3".
std::string oneDnnVersion();

} // namespace jostle::steps
