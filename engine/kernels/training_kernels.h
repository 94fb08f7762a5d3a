#pragma once

#include <cstddef>
#include <span>

/// The vector loops that only training needs.
namespace jostle::kernels {

/// velocity = momentum · velocity + gradient; parameters −= rate · velocity
void momentumStep(std::span<float> parameters, std::span<const float> gradient, std::span<float> velocity,
                  float momentum, float rate);

/// A row-major matrix with a value taken off each column.
struct Centred {
    const float* values;
    const float* centres;
};

/// Computes, for each column, the sum of `first` and the sum of its products with `second`.
void columnSums(Centred first, Centred second, size_t rows, size_t columns, float* sums, float* products);
/// out = first · firstScales + second · secondScales + shifts, with a scale and a shift for each column.
void columnAffine(const float* first, const float* firstScales, Centred second, const float* secondScales,
                  const float* shifts, size_t rows, size_t columns, float* out);

/// Has the calling thread take denormal numbers as zero, until it goes out of scope. A confident model's
/// gradients and an optimiser's decaying moments are full of them, and each costs a hundred times as much as
/// a normal number.
class FlushDenormals {
public:
    FlushDenormals();
    ~FlushDenormals();
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;

private:
    unsigned before_ = 0;
};

} // namespace jostle::kernels
