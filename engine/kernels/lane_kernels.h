#pragma once

#include <cstddef>
#include <cstdint>

/// Convolution and pooling on values that lie as pixels × channels × samples. The samples fill the vectors,
/// so none is wasted however few the channels are.
namespace jostle::kernels {

/// The number of samples must be a multiple of this.
constexpr size_t laneSamples = 32;

/// Where each pixel of a result takes its values from.
struct Taps {
    const int32_t* sources; ///< Pixels × taps: a source pixel, or −1 for none.
    size_t pixels;
    size_t taps;
    size_t sourceChannels;
    size_t channels;
    size_t samples;
};

/// `weights` are taps × source channels × channels. `bias` may be null. The result is clamped.
void convolveLanes(const Taps& taps, const float* source, const float* weights, const float* bias, float low,
                   float high, float* result);
/// Computes the gradients of the weights and the bias of `convolveLanes`. `constants` has `samples` zeros,
/// then as many ones.
void correlateLanes(const Taps& taps, const float* source, const float* gradient, const float* constants,
                    float* ofWeights, float* ofBias);

/// `winners` gets the first tap that has each maximum.
void maxPoolLanes(const Taps& taps, const float* source, float* result, float* winners);
/// Computes the gradient of `maxPoolLanes`. Here `taps` lead from the pooled pixels back to the input's.
void unpoolLanes(const Taps& taps, const float* gradient, const float* winners, float* result);

} // namespace jostle::kernels
