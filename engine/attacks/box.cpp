#include "attacks/box.h"

#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

void combine(kernels::Binary op, std::span<float> values, const std::vector<float>& others) {
    kernels::binary(op, {values.data(), 1}, {others.data(), 1}, values.data(), values.size());
}

} // namespace

Box::Box(bool pixels) : low_(pixels ? 0 : -FLT_MAX), high_(pixels ? 1 : FLT_MAX) {}

Box::Box(std::vector<float> lows, std::vector<float> highs)
    : low_(-FLT_MAX), high_(FLT_MAX), lows_(std::move(lows)), highs_(std::move(highs)) {}

void Box::pinOutside(std::span<const float> mask, std::span<const float> original) {
    const size_t channels = original.size() / mask.size();
    highs_ = highs(original.size());
    lows_ = lows(original.size());
    movable_.resize(original.size(), 1);
    for (size_t i = 0; i < original.size(); ++i) {
        if (mask[i / channels] < 0.5F) {
            lows_[i] = highs_[i] = original[i];
            movable_[i] = 0;
        }
    }
}

kernels::Limits Box::limits() const {
    return {lows_, highs_, low_, high_};
}

std::vector<float> Box::widths(std::span<const float> sample) const {
    std::vector<float> widths(sample.size());
    for (size_t i = 0; i < widths.size(); ++i) {
        const float low = isUniform() ? low_ : lows_[i];
        const float high = isUniform() ? high_ : highs_[i];
        const bool hasWidth = low > -FLT_MAX && high < FLT_MAX && high > low;
        widths[i] = hasWidth ? high - low : std::max(std::abs(sample[i]), 1.0F);
    }
    return widths;
}

void Box::confine(std::span<float> point) const {
    if (isUniform()) {
        kernels::clamp(point, low_, high_);
        return;
    }
    combine(kernels::Binary::Maximum, point, lows_);
    combine(kernels::Binary::Minimum, point, highs_);
}

void Box::keepMovable(std::span<float> direction) const {
    if (!movable_.empty())
        combine(kernels::Binary::Multiply, direction, movable_);
}

} // namespace jostle
