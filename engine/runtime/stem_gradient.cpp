#include "runtime/stem_gradient.h"

#include "core/threads.h"
#include "runtime/array_steps.h"

#include <algorithm>

namespace jostle::steps {
namespace {

/// Builds one row of the input gradient from the windows that cover it.
void sumWindows(const Convolution& convolution, const float* windows, float* row, int64_t y) {
    const Window& window = convolution.window;
    const int64_t channels = convolution.inputShape[1];
    const int64_t rowLength = convolution.inputShape[3] * channels;
    const int64_t across = convolution.outputShape[3];
    const int64_t piece = window.kernel[1] * channels;
    const int64_t windowLength = window.kernel[0] * piece;
    std::fill_n(row, rowLength, 0.0F);
    for (int64_t tap = 0; tap < window.kernel[0]; ++tap) {
        const int64_t top = y + window.padBegin[0] - tap;
        if (top < 0 || top % window.strides[0] != 0 || top / window.strides[0] >= convolution.outputShape[2])
            continue;
        kernels::addPieces(
            {windows + top / window.strides[0] * across * windowLength + tap * piece, windowLength}, across,
            piece, {row, static_cast<size_t>(rowLength)}, -window.padBegin[1] * channels,
            window.strides[1] * channels);
    }
}

} // namespace

bool isStem(const Convolution& convolution) {
    return convolution.inputShape.size() == 4 && convolution.inputShape[1] <= 4 && convolution.groups == 1 &&
           convolution.window.dilations == Shape{1, 1};
}

Value stemGradient(Builder& builder, const Convolution& convolution, const Value& gradient) {
    const Shape& shape = convolution.outputShape;
    const int64_t windowLength = elementCount(convolution.kernel.shape) / shape[1];
    const Value kernel = relayout(builder, convolution.kernel, channelsLastStrides(convolution.kernel.shape));
    const Convolution product{
        .window = {{1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}},
        .kernel = {kernel.buffer, {windowLength, shape[1], 1, 1}, {1, windowLength, 1, 1}},
        .inputShape = shape,
        .outputShape = {shape[0], windowLength, shape[2], shape[3]},
        .exact = true};
    const Value windows = convolve(builder, product, gradient, {});
    Value result =
        builder.derive(convolution.inputShape, channelsLastStrides(convolution.inputShape), {windows});
    builder.emit({"sum of windows", {windows.buffer}, {result.buffer}, [=](const Frame& frame) {
                      const int64_t height = result.shape[2];
                      splitRange(static_cast<size_t>(result.shape[0] * height),
                                 static_cast<size_t>(result.strides[2]), [&](size_t begin, size_t end) {
                                     for (auto row = static_cast<int64_t>(begin);
                                          row < static_cast<int64_t>(end); ++row)
                                         sumWindows(convolution,
                                                    frame[windows] + row / height * windows.strides[0],
                                                    frame[result] + row * result.strides[2], row % height);
                                 });
                  }});
    return result;
}

} // namespace jostle::steps
