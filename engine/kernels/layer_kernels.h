#pragma once

#include <cstddef>

/// Two layers that oneDNN runs far below the processor's pace.
namespace jostle::kernels {

/// Computes x · sigmoid(alpha · x), and its slope too unless `slopes` is null. `out` may be `values`.
void swish(const float* values, float alpha, float* out, float* slopes, size_t count);

/// A dense layer on one sample, whose result is clamped to `low` and `high`.
struct DenseRow {
    size_t inputs;
    size_t outputs; ///< There are at least `fewestDenseOutputs`.
    float low;
    float high;
};

inline constexpr size_t fewestDenseOutputs = 16;

/// `weights` has a row for each input, and `bias` may be null.
void multiplyRow(const DenseRow& layer, const float* input, const float* weights, const float* bias,
                 float* out);

} // namespace jostle::kernels
