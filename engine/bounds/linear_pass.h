#pragma once

#include "bounds/relaxation.h"

#include <array>
#include <functional>

namespace jostle {

/// A quantity to be bounded from below: the input of one neuron, less that of another in the same layer.
struct Difference {
    static constexpr uint32_t none = UINT32_MAX;

    uint32_t plus = none;
    uint32_t minus = none;
};

using LaneBounds = std::array<double, kernels::boundLanes>;

/// The schedule on which Adam raises a bound.
struct Ascent {
    int steps = 0;
    float slopeRate = 0;
    float multiplierRate = 0;
    float decay = 1;
};

/// CROWN's pass from a layer back to the input, for `boundLanes` quantities side by side. It visits only the
/// neurons that they depend on, so a convolution's neuron costs no more than its receptive field.
class LinearPass {
public:
    LinearPass(const LayeredModel& model, const Relaxation& relaxation);

    /// Finds the neurons and the products that bounds on these neurons of one layer take.
    void plan(std::span<const uint32_t> neurons);
    /// Sets the quantities, which are differences of the planned neurons.
    void aim(std::span<const Difference> differences);

    /// Returns the bounds with CROWN's own slopes. One that isn't finite is −∞.
    LaneBounds plainBounds() { return backward(nullptr); }
    /// Returns the bounds with the tunables as they are.
    LaneBounds tunedBounds() { return backward(tunables_.data()); }

    /// Gives the tunables on the plan CROWN's slopes, and no splits.
    void resetTunables();
    /// Returns the best bounds along the way, and stops early once all of them are above `enough`.
    LaneBounds ascend(const Ascent& ascent, double enough);

    /// Returns the slots of the unstable ReLUs on the plan.
    const std::vector<uint32_t>& slots() const { return slots_; }
    kernels::Tunable& tunable(uint32_t slot) { return tunables_[slot]; }
    /// Returns the last pass's coefficient of the output of a neuron on the plan.
    float coefficient(uint32_t neuron, size_t lane) const {
        return outputs_[neuron * kernels::boundLanes + lane];
    }
    const std::vector<uint32_t>& plannedInputs() const { return stages_.front().neurons; }
    /// Returns the sample at which the last pass's linear bound is lowest.
    std::vector<float> lowestPoint(size_t lane) const;

private:
    /// The neurons of a block and its sources, as ranges in `members_`.
    struct Product {
        const float* weights;
        size_t begin;
        size_t middle;
        size_t end;
    };

    struct Stage {
        std::vector<uint32_t> neurons;
        std::vector<Product> products;
    };

    void visit(uint32_t neuron);
    void planProducts(Stage& stage);
    std::span<const kernels::Member> members(size_t begin, size_t end) const;
    kernels::NeuronRows rowsOf(const Stage& stage, kernels::Tunable* tunables);
    LaneBounds backward(kernels::Tunable* tunables);
    std::array<float, kernels::boundLanes> freeCoefficients(uint32_t input) const;
    void measureLengths();
    void forward(const kernels::AdamStep& step);

    const LayeredModel& model_;
    const Relaxation& relaxation_;
    size_t top_ = 0;
    std::vector<Stage> stages_; ///< There is one for each layer.
    std::vector<kernels::Member> members_;
    std::vector<uint8_t> isVisited_;
    std::vector<uint32_t> slots_;
    std::vector<Difference> differences_;
    std::vector<kernels::Tunable> tunables_;
    /// These have a row for each neuron. The first has the coefficient of its output. The second has that of
    /// its input on the way back, and its value on the way forward.
    std::shared_ptr<std::byte> memory_;
    std::span<float> outputs_;
    std::span<float> work_;
    LaneBounds lengths_{}; ///< In L2, these are the lengths of the inputs' free coefficients.
};

} // namespace jostle
