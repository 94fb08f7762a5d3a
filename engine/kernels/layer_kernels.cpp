#include "kernels/layer_kernels.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/layer_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {

/// Computes 2 to the power to within 2e-7 of itself. It is infinite from 127.5 on.
template <class Tag>
HWY_INLINE hn::Vec<Tag> powerOfTwo(Tag d, hn::Vec<Tag> power) {
    power = hn::Min(hn::Set(d, 128.0F), hn::Max(hn::Set(d, -126.0F), power));
    // Adding this rounds to a whole number, and leaves that number's exponent field in the lowest bits.
    const auto shifter = hn::Set(d, 0x1.8p23F + 127);
    const auto shifted = hn::Add(power, shifter);
    const auto rest = hn::Sub(power, hn::Sub(shifted, shifter));
    auto sum = hn::Set(d, 1.3276472e-3F);
#pragma GCC unroll 5
    for (const float term : {9.6755413e-3F, 5.5507133e-2F, 2.4022120e-1F, 6.9314697e-1F, 1.0000001F})
        sum = hn::MulAdd(sum, rest, hn::Set(d, term));
    const auto whole = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted));
    return hn::Mul(sum, hn::BitCast(d, whole));
}

void swish(const float* values, float alpha, float* out, float* slopes, size_t count) {
    forLanes(count, [=](auto d, size_t i) HWY_ATTR __attribute__((always_inline)) {
        const auto one = hn::Set(d, 1.0F);
        const auto x = hn::LoadU(d, values + i);
        const auto odds = powerOfTwo(d, hn::Mul(x, hn::Set(d, -alpha * std::numbers::log2e_v<float>)));
        const auto gate = hn::Div(one, hn::Add(one, odds));
        const auto result = hn::Mul(x, gate);
        hn::StoreU(result, d, out + i);
        if (slopes != nullptr)
            hn::StoreU(hn::MulAdd(hn::Mul(result, hn::Set(d, alpha)), hn::Sub(one, gate), gate), d,
                       slopes + i);
    });
}

using Outputs = hn::CappedTag<float, fewestDenseOutputs>;

/// Computes `Count` vectors of outputs from `first` on. The last one moves back to end with the row.
template <size_t Count>
void multiplyColumns(const DenseRow& layer, size_t first, const float* input, const float* weights,
                     const float* bias, float* out) {
    const Outputs d;
    const size_t last = std::min(first + (Count - 1) * hn::Lanes(d), layer.outputs - hn::Lanes(d));
    const auto startOf = [=](size_t vector) {
        return vector + 1 == Count ? last : first + vector * hn::MaxLanes(d);
    };
    hn::Vec<Outputs> sums[Count];
#pragma GCC unroll 8
    for (auto& sum : sums)
        sum = hn::Zero(d);
    for (size_t row = 0; row < layer.inputs; ++row, weights += layer.outputs) {
        const auto value = hn::Set(d, input[row]);
#pragma GCC unroll 8
        for (size_t vector = 0; vector < Count; ++vector)
            sums[vector] = hn::MulAdd(value, hn::LoadU(d, weights + startOf(vector)), sums[vector]);
    }
#pragma GCC unroll 8
    for (size_t vector = 0; vector < Count; ++vector) {
        auto sum = sums[vector];
        if (bias != nullptr)
            sum = hn::Add(sum, hn::LoadU(d, bias + startOf(vector)));
        hn::StoreU(hn::Min(hn::Set(d, layer.high), hn::Max(hn::Set(d, layer.low), sum)), d,
                   out + startOf(vector));
    }
}

void multiplyRow(const DenseRow& layer, const float* input, const float* weights, const float* bias,
                 float* out) {
    constexpr size_t most = 8;
    static constexpr decltype(&multiplyColumns<1>) byCount[most] = {
        multiplyColumns<1>, multiplyColumns<2>, multiplyColumns<3>, multiplyColumns<4>,
        multiplyColumns<5>, multiplyColumns<6>, multiplyColumns<7>, multiplyColumns<8>};
    const size_t lanes = hn::Lanes(Outputs());
    for (size_t first = 0; first < layer.outputs; first += most * lanes) {
        const size_t vectors = std::min(most, (layer.outputs - first + lanes - 1) / lanes);
        byCount[vectors - 1](layer, first, input, weights, bias, out);
    }
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(swish);
void swish(const float* values, float alpha, float* out, float* slopes, size_t count) {
    HWY_DYNAMIC_DISPATCH(swish)(values, alpha, out, slopes, count);
}

HWY_EXPORT(multiplyRow);
void multiplyRow(const DenseRow& layer, const float* input, const float* weights, const float* bias,
                 float* out) {
    HWY_DYNAMIC_DISPATCH(multiplyRow)(layer, input, weights, bias, out);
}

} // namespace jostle::kernels
#endif
