#include "runtime/small_convolution_steps.h"

#include "kernels/small_convolution.h"

#include <fmt/format.h>

#include <algorithm>

namespace jostle::steps {
namespace {

kernels::SmallConvolution smallLayerOf(const Convolution& convolution, Clamp clamp) {
    const Shape& input = convolution.inputShape;
    const Shape& output = convolution.outputShape;
    const Window& window = convolution.window;
    return {.samples = input[0],
            .inputChannels = input[1],
            .inputHeight = window.padBegin[0] + input[2] + window.padEnd[0],
            .inputWidth = window.padBegin[1] + input[3] + window.padEnd[1],
            .outputChannels = output[1],
            .outputHeight = output[2],
            .outputWidth = output[3],
            .windowHeight = window.kernel[0],
            .windowWidth = window.kernel[1],
            .strideDown = window.strides[0],
            .strideAcross = window.strides[1],
            .low = clamp.low,
            .high = clamp.high};
}

Value rowsOfWeights(Builder& builder, const Value& kernel, const std::optional<Value>& bias, int64_t length) {
    const Shape& shape = kernel.shape;
    const Value other = bias.value_or(kernel);
    Value rows = builder.derive({1 + shape[1] * shape[2] * shape[3], length}, {length, 1}, {kernel, other});
    const auto pack = [=](const Frame& frame) {
        float* row = frame[rows];
        std::fill_n(row, rows.count(), 0.0F);
        if (bias)
            std::copy_n(frame[*bias], shape[0], row);
        for (int64_t place = 0; place < shape[2] * shape[3]; ++place) {
            for (int64_t input = 0; input < shape[1]; ++input) {
                const float* source = frame[kernel] + input * kernel.strides[1] +
                                      place / shape[3] * kernel.strides[2] +
                                      place % shape[3] * kernel.strides[3];
                row += length;
                for (int64_t output = 0; output < shape[0]; ++output)
                    row[output] = source[output * kernel.strides[0]];
            }
        }
    };
    builder.emit({"pack kernel", {kernel.buffer, other.buffer}, {rows.buffer}, pack});
    return rows;
}

Value withPadding(Builder& builder, const Convolution& convolution, const kernels::SmallConvolution& layer,
                  const Value& input) {
    const Shape& own = convolution.inputShape;
    const Shape shape{layer.samples, layer.inputChannels, layer.inputHeight, layer.inputWidth};
    if (shape == own)
        return input;
    Value padded = builder.derive(shape, channelsLastStrides(shape), {input});
    const auto pad = [=, before = convolution.window.padBegin](const Frame& frame) {
        std::fill_n(frame[padded], padded.count(), 0.0F);
        const int64_t length = own[3] * own[1];
        for (int64_t row = 0; row < own[0] * own[2]; ++row) {
            const int64_t paddedRow = row / own[2] * shape[2] + before[0] + row % own[2];
            std::copy_n(frame[input] + row * length, length,
                        frame[padded] + (paddedRow * shape[3] + before[1]) * own[1]);
        }
    };
    builder.emit({"pad", {input.buffer}, {padded.buffer}, pad});
    return padded;
}

} // namespace

bool isSmall(const Convolution& convolution) {
    const Window& window = convolution.window;
    if (convolution.groups != 1 || window.dilations != Shape{1, 1} || std::ranges::min(window.padBegin) < 0 ||
        std::ranges::min(window.padEnd) < 0)
        return false;
    constexpr int64_t mostProducts = 400'000;
    // The kernel computes at least this many pixels at a time.
    constexpr int64_t fewestPixels = 10;
    const kernels::SmallConvolution layer = smallLayerOf(convolution, {});
    const int64_t pixels = std::max(layer.samples * layer.outputHeight * layer.outputWidth, fewestPixels);
    const int64_t weights = layer.rowLength() * layer.inputChannels * layer.windowHeight * layer.windowWidth;
    const int64_t inputs = layer.samples * layer.inputChannels * layer.inputHeight * layer.inputWidth;
    return weights <= mostProducts / pixels && inputs <= mostProducts;
}

Value convolveSmall(Builder& builder, const Convolution& convolution, const Value& input,
                    const std::optional<Value>& bias, Clamp clamp) {
    const kernels::SmallConvolution layer = smallLayerOf(convolution, clamp);
    const Value weights = rowsOfWeights(builder, convolution.kernel, bias, layer.rowLength());
    const Value padded = withPadding(builder, convolution, layer, input);
    const Shape& shape = convolution.outputShape;
    Value result = builder.derive(shape, channelsLastStrides(shape), {padded, weights});
    builder.emit(
        {fmt::format("small convolution {} to {}", describe(convolution.inputShape), describe(shape)),
         {padded.buffer, weights.buffer},
         {result.buffer},
         [=](const Frame& frame) {
             kernels::convolveSmall(layer, frame[padded], frame[weights], frame[result]);
         }});
    return result;
}

} // namespace jostle::steps
