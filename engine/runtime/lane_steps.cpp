#include "runtime/lane_steps.h"

#include "kernels/lane_kernels.h"
#include "runtime/array_steps.h"

#include <omp.h>

#include <cmath>

namespace jostle::steps {
namespace {

size_t pixelsOf(const Shape& shape) {
    return static_cast<size_t>(elementCount({shape.begin() + 2, shape.end()}));
}

/// Owns the table that `kernels::Taps` points to.
class TapTable {
public:
    /// A forward table says which input pixels each output pixel reads, and a backward one the reverse.
    enum class Direction { Forward, Backward };

    TapTable(const Window& window, const Shape& input, const Shape& output, Direction direction) {
        const bool backward = direction == Direction::Backward;
        const auto count = static_cast<size_t>(elementCount(window.kernel));
        const Shape& target = backward ? input : output;
        std::vector<int32_t> sources(pixelsOf(target) * count, -1);
        for (size_t pixel = 0; pixel < pixelsOf(output); ++pixel) {
            for (size_t tap = 0; tap < count; ++tap) {
                const int64_t from =
                    sourceOf(window, input, output, static_cast<int64_t>(pixel), static_cast<int64_t>(tap));
                if (from < 0)
                    continue;
                if (backward)
                    sources[static_cast<size_t>(from) * count + tap] = static_cast<int32_t>(pixel);
                else
                    sources[pixel * count + tap] = static_cast<int32_t>(from);
            }
        }
        sources_ = std::make_shared<const std::vector<int32_t>>(std::move(sources));
        taps = {.sources = sources_->data(),
                .pixels = pixelsOf(target),
                .taps = count,
                .sourceChannels = static_cast<size_t>(backward ? output[1] : input[1]),
                .channels = static_cast<size_t>(target[1]),
                .samples = static_cast<size_t>(target[0])};
    }

    kernels::Taps taps{};

private:
    static int64_t sourceOf(const Window& window, const Shape& input, const Shape& output, int64_t pixel,
                            int64_t tap) {
        int64_t source = 0;
        int64_t stride = 1;
        for (size_t axis = window.kernel.size(); axis-- > 0;) {
            const int64_t at = pixel % output[axis + 2] * window.strides[axis] +
                               tap % window.kernel[axis] * window.dilations[axis] - window.padBegin[axis];
            if (at < 0 || at >= input[axis + 2])
                return -1;
            source += at * stride;
            stride *= input[axis + 2];
            pixel /= output[axis + 2];
            tap /= window.kernel[axis];
        }
        return source;
    }

    std::shared_ptr<const std::vector<int32_t>> sources_;
};

Value emitLanes(Builder& builder, const TapTable& table, const Shape& shape, const Value& source,
                const Value& weights, const std::optional<Value>& bias, float low, float high) {
    Value result =
        builder.derive(shape, samplesLastStrides(shape), {source, weights, bias.value_or(weights)});
    builder.emit({"convolution in lanes to " + describe(shape),
                  {source.buffer, weights.buffer, bias.value_or(weights).buffer},
                  {result.buffer},
                  [=](const Frame& frame) {
                      kernels::convolveLanes(table.taps, frame[source], frame[weights],
                                             bias ? frame[*bias] : nullptr, low, high, frame[result]);
                  }});
    return result;
}

} // namespace

Shape samplesLastStrides(const Shape& shape) {
    Shape strides = channelsLastStrides(shape);
    for (int64_t& stride : strides)
        stride *= shape[0];
    strides[0] = 1;
    return strides;
}

bool isInLanes(const Value& value) {
    return value.rank() > 2 && value.shape[0] % static_cast<int64_t>(kernels::laneSamples) == 0 &&
           value.isLaidOut(samplesLastStrides(value.shape)) && omp_get_max_threads() == 1;
}

bool suitsLanes(const Convolution& convolution) {
    const Shape& input = convolution.inputShape;
    const Shape& output = convolution.outputShape;
    // Wider layers fill oneDNN's vectors, and larger ones leave the cache.
    return isInLanes({0, input, samplesLastStrides(input)}) && convolution.groups == 1 &&
           input[1] * output[1] <= 512 && std::max(elementCount(input), elementCount(output)) <= 512 << 10;
}

Value convolveLanes(Builder& builder, const Convolution& convolution, const Value& input,
                    const std::optional<Value>& bias, const std::optional<Eltwise>& clamp) {
    const Value weights = relayout(builder, convolution.kernel, samplesLastStrides(convolution.kernel.shape));
    return emitLanes(builder,
                     {convolution.window, input.shape, convolution.outputShape, TapTable::Direction::Forward},
                     convolution.outputShape, input, weights, bias, clamp ? clamp->alpha : -INFINITY,
                     clamp && clamp->kind == Eltwise::Kind::Clip ? clamp->beta : INFINITY);
}

Value convolveLanesBackward(Builder& builder, const Convolution& convolution, const Value& gradient) {
    Value swapped = convolution.kernel;
    std::swap(swapped.shape[0], swapped.shape[1]);
    std::swap(swapped.strides[0], swapped.strides[1]);
    return emitLanes(
        builder,
        {convolution.window, convolution.inputShape, convolution.outputShape, TapTable::Direction::Backward},
        convolution.inputShape, gradient, relayout(builder, swapped, samplesLastStrides(swapped.shape)), {},
        -INFINITY, INFINITY);
}

WeightGradients weightGradientsInLanes(Builder& builder, const Convolution& convolution, const Value& input,
                                       const Value& gradient) {
    const Shape& shape = convolution.kernel.shape;
    WeightGradients result{builder.derive(shape, samplesLastStrides(shape), {gradient}),
                           builder.derive({shape[0]}, {1}, {gradient})};
    const TapTable table(convolution.window, input.shape, convolution.outputShape,
                         TapTable::Direction::Forward);
    std::vector<float> constants(table.taps.samples, 0);
    constants.resize(2 * constants.size(), 1);
    builder.emit({"kernel gradient in lanes " + describe(shape),
                  {input.buffer, gradient.buffer},
                  {result.kernel.buffer, result.bias.buffer},
                  [=](const Frame& frame) {
                      kernels::correlateLanes(table.taps, frame[input], frame[gradient], constants.data(),
                                              frame[result.kernel], frame[result.bias]);
                  }});
    return result;
}

Differentiable maxPoolLanes(Builder& builder, const Window& window, const Value& input, const Shape& shape) {
    const Value result = builder.derive(shape, samplesLastStrides(shape), {input});
    const Value winners = builder.derive(shape, result.strides, {input});
    const TapTable forward(window, input.shape, shape, TapTable::Direction::Forward);
    builder.emit({"pool in lanes", {input.buffer}, {result.buffer, winners.buffer}, [=](const Frame& frame) {
                      kernels::maxPoolLanes(forward.taps, frame[input], frame[result], frame[winners]);
                  }});
    return {result, [=, &builder](const Value& gradient) {
                Value slope = builder.derive(input.shape, input.strides, {gradient});
                const TapTable table(window, input.shape, shape, TapTable::Direction::Backward);
                builder.emit({"pool gradient in lanes",
                              {gradient.buffer, winners.buffer},
                              {slope.buffer},
                              [=](const Frame& frame) {
                                  kernels::unpoolLanes(table.taps, frame[gradient], frame[winners],
                                                       frame[slope]);
                              }});
                return slope;
            }};
}

} // namespace jostle::steps
