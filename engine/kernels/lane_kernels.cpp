#include "kernels/lane_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/lane_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Samples = hn::CappedTag<float, laneSamples / 2>;
using Vector = hn::Vec<Samples>;

// The sums of a block stay in registers, of which AVX-512 has twice as many.
constexpr size_t blockChannels = 6;
constexpr size_t blockRows = hn::MaxLanes(Samples()) == 16 ? 4 : 2;

/// Two vectors of samples, for `Count` channels of one pixel. The pointers stand at the first of each.
template <size_t Count>
void convolveBlock(const Taps& taps, const int32_t* sources, const float* source, const float* weights,
                   const float* bias, float low, float high, float* result) {
    const Samples d;
    const size_t samples = taps.samples;
    Vector sums[Count][2];
#pragma GCC unroll 8
    for (size_t c = 0; c < Count; ++c)
        sums[c][0] = sums[c][1] = hn::Set(d, bias == nullptr ? 0 : bias[c]);
    for (size_t tap = 0; tap < taps.taps; ++tap) {
        if (sources[tap] < 0)
            continue;
        const float* in = source + static_cast<size_t>(sources[tap]) * taps.sourceChannels * samples;
        const float* row = weights + tap * taps.sourceChannels * taps.channels;
        for (size_t left = taps.sourceChannels; left > 0; --left, in += samples, row += taps.channels) {
            const Vector first = hn::LoadU(d, in);
            const Vector second = hn::LoadU(d, in + hn::Lanes(d));
#pragma GCC unroll 8
            for (size_t c = 0; c < Count; ++c) {
                sums[c][0] = hn::MulAdd(first, hn::Set(d, row[c]), sums[c][0]);
                sums[c][1] = hn::MulAdd(second, hn::Set(d, row[c]), sums[c][1]);
            }
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * Count; ++i)
        hn::StoreU(hn::Min(hn::Set(d, high), hn::Max(hn::Set(d, low), sums[i / 2][i % 2])), d,
                   result + i / 2 * samples + i % 2 * hn::Lanes(d));
}

void convolveLanes(const Taps& taps, const float* source, const float* weights, const float* bias, float low,
                   float high, float* result) {
    static constexpr decltype(&convolveBlock<1>) blocks[blockChannels] = {convolveBlock<1>, convolveBlock<2>,
                                                                          convolveBlock<3>, convolveBlock<4>,
                                                                          convolveBlock<5>, convolveBlock<6>};
    for (size_t pixel = 0; pixel < taps.pixels; ++pixel)
        for (size_t sample = 0; sample < taps.samples; sample += 2 * hn::Lanes(Samples()))
            for (size_t c = 0; c < taps.channels; c += blockChannels)
                blocks[std::min(blockChannels, taps.channels - c) - 1](
                    taps, taps.sources + pixel * taps.taps, source + sample, weights + c,
                    bias == nullptr ? nullptr : bias + c, low, high,
                    result + (pixel * taps.channels + c) * taps.samples + sample);
}

/// A row is a tap's source channel, and the row after those is the bias. Blocks that reach past the last row
/// or channel repeat it.
void correlateBlock(const Taps& taps, size_t firstRow, size_t firstChannel, const float* source,
                    const float* gradient, const float* constants, float* ofWeights, float* ofBias) {
    const Samples d;
    const size_t samples = taps.samples;
    const size_t biasRow = taps.taps * taps.sourceChannels;
    size_t tapOf[blockRows];
    const float* startOf[blockRows];
    for (size_t r = 0; r < blockRows; ++r) {
        tapOf[r] = std::min(firstRow + r, biasRow) / taps.sourceChannels;
        startOf[r] = source + (firstRow + r) % taps.sourceChannels * samples;
    }
    const auto channelOf = [&](size_t c) { return std::min(firstChannel + c, taps.channels - 1); };
    Vector sums[blockRows * blockChannels];
#pragma GCC unroll 32
    for (Vector& sum : sums)
        sum = hn::Zero(d);
    for (size_t pixel = 0; pixel < taps.pixels; ++pixel, gradient += taps.channels * samples) {
        const float* rows[blockRows];
#pragma GCC unroll 8
        for (size_t r = 0; r < blockRows; ++r) {
            const int32_t from = tapOf[r] == taps.taps ? -2 : taps.sources[pixel * taps.taps + tapOf[r]];
            rows[r] = from >= 0 ? startOf[r] + static_cast<size_t>(from) * taps.sourceChannels * samples
                                : constants + (from == -2 ? samples : 0);
        }
        for (size_t sample = 0; sample < samples; sample += hn::Lanes(d)) {
            Vector values[blockRows];
#pragma GCC unroll 8
            for (size_t r = 0; r < blockRows; ++r)
                values[r] = hn::LoadU(d, rows[r] + sample);
#pragma GCC unroll 8
            for (size_t c = 0; c < blockChannels; ++c) {
                const Vector slope = hn::LoadU(d, gradient + channelOf(c) * samples + sample);
#pragma GCC unroll 8
                for (size_t r = 0; r < blockRows; ++r)
                    sums[r * blockChannels + c] = hn::MulAdd(values[r], slope, sums[r * blockChannels + c]);
            }
        }
    }
#pragma GCC unroll 32
    for (size_t i = 0; i < blockRows * blockChannels; ++i) {
        const size_t row = firstRow + i / blockChannels;
        float* slopes = row < biasRow ? ofWeights + row * taps.channels : ofBias;
        slopes[channelOf(i % blockChannels)] = hn::GetLane(hn::SumOfLanes(d, sums[i]));
    }
}

void correlateLanes(const Taps& taps, const float* source, const float* gradient, const float* constants,
                    float* ofWeights, float* ofBias) {
    for (size_t channel = 0; channel < taps.channels; channel += blockChannels)
        for (size_t row = 0; row <= taps.taps * taps.sourceChannels; row += blockRows)
            correlateBlock(taps, row, channel, source, gradient, constants, ofWeights, ofBias);
}

void maxPoolLanes(const Taps& taps, const float* source, float* result, float* winners) {
    const Samples d;
    const size_t width = taps.channels * taps.samples;
    for (size_t pixel = 0; pixel < taps.pixels; ++pixel) {
        const int32_t* sources = taps.sources + pixel * taps.taps;
        for (size_t i = 0; i < width; i += hn::Lanes(d)) {
            Vector most = hn::Set(d, -INFINITY);
            Vector winner = hn::Zero(d);
            for (int32_t tap = 0; tap < static_cast<int32_t>(taps.taps); ++tap) {
                if (sources[tap] < 0)
                    continue;
                const Vector value = hn::LoadU(d, source + static_cast<size_t>(sources[tap]) * width + i);
                winner = hn::IfThenElse(hn::Gt(value, most), hn::Set(d, static_cast<float>(tap)), winner);
                most = hn::Max(most, value);
            }
            hn::StoreU(most, d, result + pixel * width + i);
            hn::StoreU(winner, d, winners + pixel * width + i);
        }
    }
}

void unpoolLanes(const Taps& taps, const float* gradient, const float* winners, float* result) {
    const Samples d;
    const size_t width = taps.channels * taps.samples;
    for (size_t pixel = 0; pixel < taps.pixels; ++pixel, result += width) {
        bool written = false;
        for (size_t tap = 0; tap < taps.taps; ++tap) {
            const int32_t from = taps.sources[pixel * taps.taps + tap];
            if (from < 0)
                continue;
            const size_t start = static_cast<size_t>(from) * width;
            for (size_t i = 0; i < width; i += hn::Lanes(d)) {
                const Vector share = hn::IfThenElseZero(
                    hn::Eq(hn::LoadU(d, winners + start + i), hn::Set(d, static_cast<float>(tap))),
                    hn::LoadU(d, gradient + start + i));
                hn::StoreU(written ? hn::Add(share, hn::LoadU(d, result + i)) : share, d, result + i);
            }
            written = true;
        }
        if (!written)
            std::fill_n(result, width, 0.0F);
    }
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(convolveLanes);
void convolveLanes(const Taps& taps, const float* source, const float* weights, const float* bias, float low,
                   float high, float* result) {
    HWY_DYNAMIC_DISPATCH(convolveLanes)(taps, source, weights, bias, low, high, result);
}

HWY_EXPORT(correlateLanes);
void correlateLanes(const Taps& taps, const float* source, const float* gradient, const float* constants,
                    float* ofWeights, float* ofBias) {
    HWY_DYNAMIC_DISPATCH(correlateLanes)(taps, source, gradient, constants, ofWeights, ofBias);
}

HWY_EXPORT(maxPoolLanes);
void maxPoolLanes(const Taps& taps, const float* source, float* result, float* winners) {
    HWY_DYNAMIC_DISPATCH(maxPoolLanes)(taps, source, result, winners);
}

HWY_EXPORT(unpoolLanes);
void unpoolLanes(const Taps& taps, const float* gradient, const float* winners, float* result) {
    HWY_DYNAMIC_DISPATCH(unpoolLanes)(taps, gradient, winners, result);
}

} // namespace jostle::kernels
#endif
