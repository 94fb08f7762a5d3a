#pragma once

#include "runtime/builder.h"

namespace jostle::steps {

struct BatchNormGradients {
    Value input;
    Value gain;
    Value bias;
};

/// Batch norm by the statistics of the batch itself.
struct BatchNorm {
    Value result;
    /// Three rows of a value for each channel: the mean, the unbiased variance and 1 / deviation.
    Value statistics;
    std::function<BatchNormGradients(const Value& gradient)> gradients;
};

/// `input` is channels-last. `filled` holds the share of its samples, from the first on, that are real; the
/// others take no part. So the last, short batch of an epoch needs no plan of its own.
BatchNorm normaliseBatch(Builder& builder, const Value& input, const Value& gain, const Value& bias,
                         const Value& filled, float epsilon);

} // namespace jostle::steps
