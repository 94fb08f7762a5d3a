#include "runtime/stem_gradient.h"

#include "core/threads.h"

#include <algorithm>
#include <cstring>

// Along an axis, input pixel `block · j + r` gets the gradient of output `(block / stride) · j + d` through
// the tap `r + pad − d · stride`. That is a convolution over d, with a channel for each r.
namespace jostle::steps {
namespace {

/// The most pixels along an axis, in whole strides, whose channels still fit one vector.
int64_t blockSide(int64_t stride, int64_t channels) {
    constexpr int64_t lanes = 16;
    int64_t side = stride;
    while ((side + stride) * (side + stride) * channels <= lanes)
        side += stride;
    return side;
}

Convolution blockConvolution(const Convolution& stem, const Shape& block) {
    const Shape& gradient = stem.outputShape;
    Convolution result{.inputShape = gradient,
                       .outputShape = {gradient[0], block[0] * block[1] * stem.inputShape[1]}};
    Window& window = result.window;
    for (size_t axis = 0; axis < 2; ++axis) {
        const int64_t stride = stem.window.strides[axis];
        const int64_t pad = stem.window.padBegin[axis];
        const int64_t back = (stem.window.kernel[axis] - 1 - pad) / stride;
        const int64_t ahead = (block[axis] - 1 + pad) / stride;
        const int64_t step = block[axis] / stride;
        const int64_t lastBlock = (stem.inputShape[axis + 2] - 1) / block[axis];
        window.kernel.push_back(back + 1 + ahead);
        window.strides.push_back(step);
        window.dilations.push_back(1);
        window.padBegin.push_back(back);
        window.padEnd.push_back(std::max<int64_t>(lastBlock * step + ahead + 1 - gradient[axis + 2], 0));
        result.outputShape.push_back((gradient[axis + 2] + window.padEnd.back() - ahead - 1) / step + 1);
    }
    return result;
}

Value blockKernel(Builder& builder, const Convolution& stem, const Convolution& blocks, const Shape& block) {
    const Value& source = stem.kernel;
    const Shape shape{blocks.outputShape[1], source.shape[0], blocks.window.kernel[0],
                      blocks.window.kernel[1]};
    Value kernel = builder.derive(shape, rowMajorStrides(shape), {source});
    builder.emit(
        {"spread kernel", {source.buffer}, {kernel.buffer}, [=](const Frame& frame) {
             const auto tapAt = [&](size_t axis, int64_t inBlock, int64_t place) {
                 const int64_t tap = inBlock + stem.window.padBegin[axis] -
                                     (place - blocks.window.padBegin[axis]) * stem.window.strides[axis];
                 return tap < stem.window.kernel[axis] ? tap : -1;
             };
             for (int64_t at = 0; at < static_cast<int64_t>(kernel.count()); ++at) {
                 const int64_t channel = at / kernel.strides[0];
                 const int64_t pixel = channel / source.shape[1];
                 const int64_t y = tapAt(0, pixel / block[1], at / shape[3] % shape[2]);
                 const int64_t x = tapAt(1, pixel % block[1], at % shape[3]);
                 const int64_t from = at / kernel.strides[1] % shape[1] * source.strides[0] +
                                      channel % source.shape[1] * source.strides[1];
                 frame[kernel][at] =
                     y < 0 || x < 0 ? 0 : frame[source][from + y * source.strides[2] + x * source.strides[3]];
             }
         }});
    return kernel;
}

/// Fills a row with pieces that lie `stride` apart. A copy of a fixed length needs no call, so each piece is
/// copied with some values after it, which the next piece overwrites.
void joinPieces(const float* pieces, int64_t piece, int64_t stride, float* row, int64_t length) {
    constexpr int64_t fixed = 8;
    int64_t at = 0;
    for (; piece <= fixed && at + fixed + piece <= length; at += piece, pieces += stride)
        std::memcpy(row + at, pieces, fixed * sizeof(float));
    for (; at < length; at += piece, pieces += stride)
        std::copy_n(pieces, std::min(piece, length - at), row + at);
}

Value spreadBlocks(Builder& builder, const Value& blocks, const Shape& block, const Shape& shape) {
    Value image = builder.derive(shape, channelsLastStrides(shape), {blocks});
    builder.emit({"spread blocks", {blocks.buffer}, {image.buffer}, [=](const Frame& frame) {
                      const int64_t piece = block[1] * shape[1];
                      const int64_t length = image.strides[2];
                      splitRange(static_cast<size_t>(shape[0] * shape[2]), static_cast<size_t>(length),
                                 [&](size_t begin, size_t end) {
                                     for (auto row = static_cast<int64_t>(begin);
                                          row < static_cast<int64_t>(end); ++row) {
                                         const int64_t y = row % shape[2];
                                         const float* from =
                                             frame[blocks] + row / shape[2] * blocks.strides[0] +
                                             y / block[0] * blocks.strides[2] + y % block[0] * piece;
                                         joinPieces(from, piece, blocks.strides[3],
                                                    frame[image] + row * length, length);
                                     }
                                 });
                  }});
    return image;
}

} // namespace

bool isStem(const Convolution& convolution) {
    const Window& window = convolution.window;
    return convolution.inputShape.size() == 4 && convolution.inputShape[1] <= 4 && convolution.groups == 1 &&
           window.dilations == Shape{1, 1} && window.padBegin[0] < window.kernel[0] &&
           window.padBegin[1] < window.kernel[1];
}

Value stemGradient(Builder& builder, const Convolution& convolution, const Value& gradient) {
    const int64_t channels = convolution.inputShape[1];
    const Shape block{blockSide(convolution.window.strides[0], channels),
                      blockSide(convolution.window.strides[1], channels)};
    Convolution blocks = blockConvolution(convolution, block);
    blocks.kernel = blockKernel(builder, convolution, blocks, block);
    return spreadBlocks(builder, convolve(builder, blocks, gradient, {}), block, convolution.inputShape);
}

} // namespace jostle::steps
