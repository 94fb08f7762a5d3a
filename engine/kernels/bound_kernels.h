#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

/// The vector loops of linear bounds. Each neuron has a row of `boundLanes` values, one for each of the
/// bounds that are worked out side by side.
namespace jostle::kernels {

constexpr size_t boundLanes = 32;

/// A neuron in a product, with its part of a weight's offset.
struct Member {
    uint32_t neuron;
    uint32_t offset;
};

/// Adds to each target's row in `to` the sum of the sources' rows in `from`, each times the weight at the sum
/// of the two offsets. Unlike a matrix product, it spends nothing on the neurons that the lists leave out.
void addProducts(const float* weights, std::span<const Member> targets, float* to,
                 std::span<const Member> sources, const float* from);

/// Sets each neuron's row to its entry in `values`, or to 0 if there are none.
void fillRows(std::span<const uint32_t> neurons, const float* values, float* rows);

/// A neuron's output lies between two lines of its input.
struct NeuronLines {
    static constexpr int32_t fixed = -1;

    float lowerSlope = 0;
    float lowerIntercept = 0;
    float upperSlope = 0;
    float upperIntercept = 0;
    float slack = 0; ///< Rounding may move the neuron's input by this much.
    /// An unstable ReLU has this place among the `Tunables`.
    int32_t slot = fixed;
};

/// What one unstable ReLU has in each lane.
struct alignas(64) Tunable {
    float side[boundLanes];      ///< It is 1 or −1 where the input is split to that sign, and else 0.
    float parameter[boundLanes]; ///< It is the split's multiplier β, and else the lower slope α.
    float mean[boundLanes];      ///< Adam keeps this and the next.
    float square[boundLanes];
};

struct NeuronRows {
    std::span<const uint32_t> neurons;
    const NeuronLines* lines;
    Tunable* tunables;    ///< Without them, every neuron has its plain lines.
    const float* outputs; ///< These are the coefficients of the neurons' outputs.
    float* work;
};

/// Replaces each output by its line, which leaves the coefficients of the inputs in `work`. It adds the
/// intercepts and the biases to `sums`, and takes the slack off.
void relaxRows(const NeuronRows& rows, const float* biases, double* sums);

struct AdamStep {
    float slopeRate;
    float multiplierRate;
    float meanDecay;
    float squareDecay;
};

/// Turns the inputs in `work` into outputs, along the lines that `relaxRows` took. The inputs give the
/// bound's gradient, up which the tunables take a step if there is one.
void followRows(const NeuronRows& rows, const AdamStep* step);

/// For each row of weights, gives its product with the centres, that of its magnitudes with the radii, and
/// that of its magnitudes with the centres' magnitudes.
struct IntervalProduct {
    float centre;
    float radius;
    float size;
};

void multiplyIntervals(const float* weights, std::span<const float> centres, const float* radii,
                       std::span<IntervalProduct> products);

} // namespace jostle::kernels
