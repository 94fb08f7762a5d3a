#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

/// Winograd's F(4×4, 3×3), which computes a 3×3 convolution of stride 1 with a quarter of its products.
/// The image is cut into tiles of 4×4 outputs. A tile's 6×6 inputs and the kernel are both transformed to 36
/// points, multiplied point by point and summed over the channels, and the sums are transformed back.
///
/// The kernel is transformed in every pass, a piece at a time. A stored transform would be four times as
/// large, would take longer to fetch than to make, and would have to be made again for every noisy model.
namespace jostle::kernels {

/// Both images are channels-last, and their channels are multiples of `winogradChannels`.
struct Winograd {
    int64_t samples;
    int64_t inputChannels;
    int64_t inputHeight;
    int64_t inputWidth;
    int64_t outputChannels;
    int64_t outputHeight;
    int64_t outputWidth;
    int64_t padTop;
    int64_t padLeft;
    bool mirrored = false; ///< The taps are read backwards, as the gradient of a convolution needs them.
    float low = -INFINITY; ///< The result is clamped to `low` and `high`, after the bias and the addend.
    float high = INFINITY;
};

inline constexpr int64_t winogradChannels = 32;

struct WinogradArrays {
    const float* input;
    /// Their axes are panel, input channel, tap, and output channel within the panel. They and the scratch
    /// are aligned to 64 bytes.
    const float* weights;
    const float* bias;   ///< It may be null.
    const float* addend; ///< It may be null, or the result itself.
    float* result;
    float* scratch;
};

/// How many output channels make a panel, which is as many as the registers can sum at once.
int64_t winogradPanel(const Winograd& layer);

/// How many floats of scratch one share needs.
size_t winogradScratch(const Winograd& layer);

/// Computes one of `shares` equal parts of the result. No value depends on how the work is shared.
void convolveWinograd(const Winograd& layer, const WinogradArrays& arrays, int64_t share, int64_t shares);

} // namespace jostle::kernels
