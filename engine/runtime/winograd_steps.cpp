#include "runtime/winograd_steps.h"

#include "core/threads.h"
#include "kernels/winograd_kernels.h"
#include "runtime/array_steps.h"

#include <fmt/format.h>
#include <omp.h>

namespace jostle::steps {
namespace {

kernels::Winograd layerOf(const Shape& input, const Shape& output, const Shape& padBegin) {
    return {.samples = input[0],
            .inputChannels = input[1],
            .inputHeight = input[2],
            .inputWidth = input[3],
            .outputChannels = output[1],
            .outputHeight = output[2],
            .outputWidth = output[3],
            .padTop = padBegin[0],
            .padLeft = padBegin[1]};
}

Value packedKernel(Builder& builder, const Value& kernel, int64_t panel) {
    const int64_t inputs = kernel.shape[1];
    const Shape& strides = kernel.strides;
    const Value panels{kernel.buffer,
                       {kernel.shape[0] / panel, inputs, 3, 3, panel},
                       {strides[0] * panel, strides[1], strides[2], strides[3], strides[0]}};
    const Value packed = builder.derive(panels.shape, rowMajorStrides(panels.shape), {kernel});
    reorder(builder, panels, packed);
    return packed;
}

Value emitWinograd(Builder& builder, const kernels::Winograd& layer, const Value& kernel, const Value& input,
                   const std::optional<Value>& bias, const std::optional<Value>& addend) {
    const Shape shape{layer.samples, layer.outputChannels, layer.outputHeight, layer.outputWidth};
    const Value weights = packedKernel(builder, kernel, kernels::winogradPanel(layer));
    std::vector<Value> sources{input, weights};
    if (bias)
        sources.push_back(*bias);
    std::optional<Value> summand;
    if (addend) {
        summand = relayout(builder, *addend, channelsLastStrides(shape));
        sources.push_back(*summand);
    }
    Value result = builder.derive(shape, channelsLastStrides(shape), sources);
    const int64_t shares = omp_get_max_threads();
    const auto scratchEach = static_cast<int64_t>(kernels::winogradScratch(layer));
    const Value scratch = builder.derive({shares, scratchEach}, {scratchEach, 1}, {result});

    Step step{.name = fmt::format("convolution{} {} to {}, by Winograd", layer.mirrored ? " gradient" : "",
                                  describe(input.shape), describe(shape)),
              .writes = {result.buffer, scratch.buffer}};
    for (const Value& source : sources)
        step.reads.push_back(source.buffer);
    if (summand && summand->buffer != input.buffer)
        step.mayOverwrite = summand->buffer;
    step.kernel = [=, work = result.count()](const Frame& frame) {
        splitRange(static_cast<size_t>(shares), work, [&](size_t begin, size_t end) {
            for (auto share = static_cast<int64_t>(begin); share < static_cast<int64_t>(end); ++share)
                kernels::convolveWinograd(layer,
                                          {.input = frame[input],
                                           .weights = frame[weights],
                                           .bias = bias ? frame[*bias] : nullptr,
                                           .addend = summand ? frame[*summand] : nullptr,
                                           .result = frame[result],
                                           .scratch = frame[scratch] + share * scratchEach},
                                          share, shares);
        });
    };
    builder.emit(std::move(step));
    return result;
}

} // namespace

bool suitsWinograd(const Convolution& convolution) {
    const Window& window = convolution.window;
    const Shape& input = convolution.inputShape;
    const Shape& output = convolution.outputShape;
    if (window.kernel != Shape{3, 3} || window.strides != Shape{1, 1} || window.dilations != Shape{1, 1} ||
        convolution.groups != 1 || std::ranges::max(window.padBegin) > 2)
        return false;
    // Narrow layers stand early, where every later one magnifies their rounding. In Inception v3 they would
    // double the error of the gradient.
    constexpr int64_t fewestInputs = 64;
    if (input[1] < fewestInputs)
        return false;
    // A smaller image fills too little of its tiles.
    constexpr int64_t smallestSide = 7;
    return input[1] % kernels::winogradChannels == 0 && output[1] % kernels::winogradChannels == 0 &&
           std::min({input[2], input[3], output[2], output[3]}) >= smallestSide;
}

Value convolveWinograd(Builder& builder, const Convolution& convolution, const Value& input,
                       const std::optional<Value>& bias, const std::optional<Value>& addend, Clamp clamp) {
    kernels::Winograd layer =
        layerOf(convolution.inputShape, convolution.outputShape, convolution.window.padBegin);
    layer.low = clamp.low;
    layer.high = clamp.high;
    return emitWinograd(builder, layer, convolution.kernel, input, bias, addend);
}

Value convolveWinogradBackward(Builder& builder, const Convolution& convolution, const Value& gradient,
                               const std::optional<Value>& addend) {
    const Shape& pads = convolution.window.padBegin;
    kernels::Winograd layer =
        layerOf(convolution.outputShape, convolution.inputShape, {2 - pads[0], 2 - pads[1]});
    layer.mirrored = true;
    return emitWinograd(builder, layer, convolution.kernel.transposed({1, 0, 2, 3}), gradient, {}, addend);
}

} // namespace jostle::steps
