#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// Vector loops, with the instruction set chosen at run time. An output may be one of the inputs.
namespace jostle::kernels {

/// `Equal` gives 1 or 0.
enum class Binary { Add, Subtract, Multiply, Divide, Maximum, Minimum, Equal };

/// Elements `stride` apart. A stride of 0 repeats one value.
struct Row {
    const float* data;
    int64_t stride;
};

void binary(Binary op, Row first, Row second, float* out, size_t count);

/// Folds a contiguous row into `start` with `op`, which must be Add or Maximum.
float reduce(Binary op, const float* row, size_t count, float start);

/// out = x · scale + shift
void multiplyAdd(const float* x, const float* scale, const float* shift, float* out, size_t count);

/// out = x + factor · direction
void addScaled(std::span<const float> x, float factor, std::span<const float> direction,
               std::span<float> out);

/// Moves `point` by `step` along the sign of `gradient`, to at most `radius` from `centre` and within
/// [low, high]. A gradient of zero or NaN doesn't move it.
void stepBySign(std::span<float> point, std::span<const float> gradient, float step,
                std::span<const float> centre, float radius, float low, float high);

void clamp(std::span<float> values, float low, float high);
void hyperbolicTangent(std::span<const float> values, std::span<float> out);
/// Computes erf to within 3e-7.
void errorFunction(std::span<const float> values, std::span<float> out);
void roundToEven(std::span<const float> values, std::span<float> out);

/// Takes one step of Adam with its usual constants. `step` counts from 1, and the moments start at zero.
void adamStep(std::span<float> parameters, std::span<const float> gradient, std::span<float> mean,
              std::span<float> variance, double rate, int step);

double sumOfSquares(std::span<const float> values);
double sumOfMagnitudes(std::span<const float> values);
double dot(std::span<const float> first, std::span<const float> second);

struct Climb {
    double gain = 0;  ///< How much the linear function rises over the move.
    double slope = 0; ///< How fast the gain rises with the move's length.
};

/// Climbs the linear function whose gradient is `normal`. `move` becomes `length` times that gradient, or
/// times its signs, cut off so that each value of `point` stays within its bounds.
Climb climb(std::span<const float> point, std::span<const float> normal, bool bySign, float length,
            std::span<const float> lows, std::span<const float> highs, std::span<float> move);

struct Difference {
    size_t count = 0; ///< How many values differ.
    double largest = 0;
    double sumOfSquares = 0;
};

Difference difference(std::span<const float> first, std::span<const float> second);

/// These convert between 0..1 and 8-bit levels, with the same results as `fromLevel` and `toLevel`.
void fromLevels(std::span<const uint8_t> levels, std::span<float> values);
void toLevels(std::span<const float> values, std::span<uint8_t> levels);

/// The size of the mask of `count` values. Masks of multiples of 64 values can be laid end to end.
size_t maskBytes(size_t count);

/// Records which values lie strictly between `low` and `high`.
void storeMask(const float* values, float low, float high, uint8_t* mask, size_t count);

/// Keeps the values that `storeMask` recorded, and zeroes the others.
void applyMask(const float* values, const uint8_t* mask, float* out, size_t count);

} // namespace jostle::kernels
