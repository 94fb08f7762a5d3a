#pragma once

#include "attacks/box.h"

#include <span>
#include <vector>

namespace jostle {

/// A perturbation that Adam moves. Each value is counted in widths of its range, so that an attack whose
/// constants were chosen for pixels suits features in any units.
class ScaledChange {
public:
    /// `original` and `box` must outlive it.
    ScaledChange(std::span<const float> original, const Box& box);

    std::span<float> values() { return values_; }
    /// Turns `gradient`, which is in the point's own units, into `factor` times the gradient in these values.
    void rescale(std::span<float> gradient, float factor) const;
    /// Takes one step of Adam against `slopes`, and back into the box.
    void descend(std::span<const float> slopes, double rate);
    /// Takes the proximal step of `weight` times the L1 distance, to go with a step of Adam at `rate`.
    void shrink(double weight, double rate);

    /// Fills `point` with the original plus this change.
    void place(std::span<float> point) const;

private:
    std::span<const float> original_;
    const Box& box_;
    std::vector<float> widths_;
    Box room_; ///< This is the box as it bounds the values.
    std::vector<float> values_;
    std::vector<float> mean_;
    std::vector<float> variance_;
    int steps_ = 0;
    // `shrink` keeps its memory in these.
    std::vector<float> spreads_;
    std::vector<float> targets_;
    std::vector<float> before_;
};

} // namespace jostle
