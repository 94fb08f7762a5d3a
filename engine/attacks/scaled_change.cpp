#include "attacks/scaled_change.h"

#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <cmath>

namespace jostle {
namespace {

std::vector<float> inWidths(std::vector<float> limits, std::span<const float> original,
                            const std::vector<float>& widths) {
    for (size_t i = 0; i < limits.size(); ++i)
        limits[i] = (limits[i] - original[i]) / widths[i];
    return limits;
}

} // namespace

ScaledChange::ScaledChange(std::span<const float> original, const Box& box)
    : original_(original), box_(box), widths_(box.widths(original)),
      room_(inWidths(box.lows(original.size()), original, widths_),
            inWidths(box.highs(original.size()), original, widths_)),
      values_(original.size(), 0), mean_(values_), variance_(values_) {}

void ScaledChange::rescale(std::span<float> gradient, float factor) const {
    using kernels::Binary;
    kernels::binary(Binary::Multiply, {gradient.data(), 1}, {widths_.data(), 1}, gradient.data(),
                    gradient.size());
    kernels::binary(Binary::Multiply, {gradient.data(), 1}, {&factor, 0}, gradient.data(), gradient.size());
}

void ScaledChange::descend(std::span<const float> slopes, double rate) {
    kernels::adamStep(values_, slopes, mean_, variance_, rate, ++steps_);
    room_.confine(values_);
}

void ScaledChange::shrink(double weight, double rate) {
    // Proximal Adam's own limits. Solving exactly gives longer perturbations on robust models.
    constexpr int mostRounds = 5;
    constexpr double settled = 0.01;
    spreads_.resize(values_.size());
    kernels::adamSpreads(variance_, static_cast<float>(1 / (1 - std::pow(0.999, steps_))), spreads_);
    const float scale = 1 / kernels::largestMagnitude(spreads_);
    targets_ = values_;
    for (int round = 0; round < mostRounds; ++round) {
        before_ = values_;
        kernels::proximalStep(values_, targets_, spreads_, scale, widths_,
                              static_cast<float>(weight * rate * scale));
        if (kernels::difference(values_, before_).sumOfSquares <=
            settled * settled * kernels::dot(values_, values_))
            break;
    }
}

void ScaledChange::place(std::span<float> point) const {
    kernels::multiplyAdd(values_.data(), widths_.data(), original_.data(), point.data(), point.size());
    box_.confine(point);
}

} // namespace jostle
