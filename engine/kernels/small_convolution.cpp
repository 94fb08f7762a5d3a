#include "kernels/small_convolution.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/small_convolution.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {

using Channels = hn::CappedTag<float, 16>;

/// Goes through the windows in the order of the output's pixels, and stays at the last one.
class WindowWalk {
public:
    WindowWalk(const SmallConvolution& layer, const float* input) : layer_(layer), image_(input) {}

    const float* next() {
        const SmallConvolution& layer = layer_;
        if (sample_ == layer.samples)
            return window_;
        window_ = image_ +
                  (y_ * layer.strideDown * layer.inputWidth + x_ * layer.strideAcross) * layer.inputChannels;
        if (++x_ < layer.outputWidth)
            return window_;
        x_ = 0;
        if (++y_ < layer.outputHeight)
            return window_;
        y_ = 0;
        ++sample_;
        image_ += layer.inputHeight * layer.inputWidth * layer.inputChannels;
        return window_;
    }

private:
    const SmallConvolution& layer_;
    const float* image_;
    const float* window_ = nullptr;
    int64_t sample_ = 0;
    int64_t y_ = 0;
    int64_t x_ = 0;
};

/// Computes `Vectors` vectors of channels from `first` on, for every pixel.
template <int64_t Vectors>
void convolveChannels(const SmallConvolution& layer, int64_t first, const float* input, const float* weights,
                      float* result) {
    // Ten sums hide the latency of a product, and fit the registers of AVX2.
    constexpr int64_t tile = 10 / Vectors;
    const Channels d;
    constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(d));
    const int64_t pixels = layer.samples * layer.outputHeight * layer.outputWidth;
    const int64_t run = layer.windowWidth * layer.inputChannels;
    const int64_t inputRow = layer.inputWidth * layer.inputChannels;
    const int64_t rowLength = layer.rowLength();
    const int64_t channels = layer.outputChannels;
    const auto low = hn::Set(d, layer.low);
    const auto high = hn::Set(d, layer.high);
    WindowWalk walk(layer, input);
    for (int64_t start = 0; start < pixels; start += tile) {
        const float* row = weights + first;
        const float* windows[tile];
        hn::Vec<Channels> sums[tile * Vectors];
#pragma GCC unroll 10
        for (const float*& window : windows)
            window = walk.next();
#pragma GCC unroll 10
        for (int64_t sum = 0; sum < tile * Vectors; ++sum)
            sums[sum] = hn::LoadU(d, row + sum % Vectors * lanes);
        for (int64_t y = 0; y < layer.windowHeight; ++y) {
            for (int64_t at = y * inputRow; at < y * inputRow + run; ++at) {
                row += rowLength;
#pragma GCC unroll 10
                for (int64_t sum = 0; sum < tile * Vectors; ++sum)
                    sums[sum] = hn::MulAdd(hn::Set(d, windows[sum / Vectors][at]),
                                           hn::LoadU(d, row + sum % Vectors * lanes), sums[sum]);
            }
        }
#pragma GCC unroll 10
        for (int64_t sum = 0; sum < tile * Vectors; ++sum) {
            const int64_t pixel = std::min(start + sum / Vectors, pixels - 1);
            const int64_t channel = first + sum % Vectors * lanes;
            const auto clamped = hn::Min(high, hn::Max(low, sums[sum]));
            float* out = result + pixel * channels + channel;
            if (channel + lanes <= channels)
                hn::StoreU(clamped, d, out);
            else
                hn::BlendedStore(clamped, hn::FirstN(d, channels - channel), d, out);
        }
    }
}

void convolveSmall(const SmallConvolution& layer, const float* input, const float* weights, float* result) {
    const auto lanes = static_cast<int64_t>(hn::Lanes(Channels()));
    for (int64_t first = 0; first < layer.outputChannels; first += 2 * lanes) {
        if (first + lanes < layer.outputChannels)
            convolveChannels<2>(layer, first, input, weights, result);
        else
            convolveChannels<1>(layer, first, input, weights, result);
    }
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(convolveSmall);
void convolveSmall(const SmallConvolution& layer, const float* input, const float* weights, float* result) {
    HWY_DYNAMIC_DISPATCH(convolveSmall)(layer, input, weights, result);
}

} // namespace jostle::kernels
#endif
