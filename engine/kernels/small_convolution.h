#pragma once

#include <cstdint>

/// A direct convolution for layers so small that calling oneDNN takes as long as their products do.
namespace jostle::kernels {

/// The images are channels-last, and the input's size includes its padding.
struct SmallConvolution {
    int64_t samples;
    int64_t inputChannels;
    int64_t inputHeight;
    int64_t inputWidth;
    int64_t outputChannels;
    int64_t outputHeight;
    int64_t outputWidth;
    int64_t windowHeight;
    int64_t windowWidth;
    int64_t strideDown;
    int64_t strideAcross;
    float low;
    float high;

    /// A row of the weights has the output channels, and zeros up to whole vectors.
    int64_t rowLength() const { return (outputChannels + 15) / 16 * 16; }
};

/// The first row of `weights` is the bias. The others follow in the order of the window's values in memory.
void convolveSmall(const SmallConvolution& layer, const float* input, const float* weights, float* result);

} // namespace jostle::kernels
