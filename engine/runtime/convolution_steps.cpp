#include "runtime/convolution_steps.h"

#include "runtime/array_steps.h"
#include "runtime/layer_steps.h"
#include "runtime/onednn.h"
#include "runtime/small_convolution_steps.h"
#include "runtime/stem_gradient.h"
#include "runtime/winograd_steps.h"

#include <fmt/format.h>

namespace jostle::steps {
using namespace onednn;
namespace {

using Type = dnnl::memory::data_type;

/// The kernel with the groups on an axis of their own, as oneDNN wants it.
Value groupedKernel(const Convolution& convolution) {
    Value kernel = convolution.kernel;
    if (convolution.groups > 1) {
        kernel.shape[0] /= convolution.groups;
        kernel.strides.insert(kernel.strides.begin(), kernel.strides[0] * kernel.shape[0]);
        kernel.shape.insert(kernel.shape.begin(), convolution.groups);
    }
    return kernel;
}

/// Makes `value` the argument `role` of a primitive. It is reordered if its layout `from` is not the layout
/// `to` that the primitive wants.
Argument packed(Builder& builder, int role, const Value& value, const Layout& from, const Layout& to) {
    if (from == to)
        return {role, to, value.buffer};
    const BufferId buffer = builder.deriveBytes(to.get_size(), {value});
    emitReorder(builder, from, value.buffer, to, buffer);
    return {role, to, buffer};
}

/// Whether each value goes into enough products to pay for rounding it. This also spares the first
/// layer, where bf16 would be coarser than the perturbation.
bool gainsFromBf16(const Builder& builder, const Convolution& convolution) {
    const int64_t narrowest =
        std::min(convolution.inputShape[1], convolution.outputShape[1]) / convolution.groups;
    return builder.precision() == Precision::Bf16 && narrowest >= 8 &&
           narrowest * elementCount(convolution.window.kernel) >= 48;
}

/// Describes the primitive in bf16 where that gains and oneDNN has a tuned kernel for it, else in fp32.
template <class Describe>
auto inBestType(const Builder& builder, const Convolution& convolution, Describe describeIn) {
    if (!gainsFromBf16(builder, convolution))
        return describeIn(Type::f32);
    try {
        auto description = describeIn(Type::bf16);
        const std::string_view kernel = description.impl_info_str();
        return kernel.starts_with("jit") || kernel.starts_with("brg") ? description : describeIn(Type::f32);
    } catch (const dnnl::error&) {
        return describeIn(Type::f32);
    }
}

auto describeForward(const Convolution& convolution, const ConvolutionTail& tail, dnnl::prop_kind purpose,
                     Type type) {
    dnnl::post_ops after;
    if (tail.addend)
        after.append_sum();
    if (tail.activation)
        append(after, functionOf(*tail.activation));
    dnnl::primitive_attr attr = attributes();
    attr.set_post_ops(after);
    const Window& window = convolution.window;
    return describe<dnnl::convolution_forward>(
        attr, purpose, dnnl::algorithm::convolution_direct, channelsLast(convolution.inputShape, type),
        anyLayout(groupedKernel(convolution).shape, type), tail.bias ? strided(*tail.bias) : Layout(),
        channelsLast(convolution.outputShape), window.strides, gapsOf(window), window.padBegin,
        window.padEnd);
}

std::string nameOf(std::string_view kind, const Convolution& convolution) {
    return fmt::format("{} {} to {}, window {}, {} groups,", kind, describe(convolution.inputShape),
                       describe(convolution.outputShape), describe(convolution.window.kernel),
                       convolution.groups);
}

Value backwardPrimitive(Builder& builder, const Convolution& convolution, const Value& gradient) {
    const Window& window = convolution.window;
    const Value kernel = groupedKernel(convolution);
    const auto description = inBestType(builder, convolution, [&](Type type) {
        return describeBackward<dnnl::convolution_backward_data>(
            describeForward(convolution, {}, dnnl::prop_kind::forward_training, type),
            dnnl::algorithm::convolution_direct, channelsLast(convolution.inputShape),
            anyLayout(kernel.shape, type), channelsLast(convolution.outputShape, type), window.strides,
            gapsOf(window), window.padBegin, window.padEnd);
    });
    const std::vector reads{
        packed(builder, DNNL_ARG_DIFF_DST, gradient, channelsLast(convolution.outputShape),
               description.diff_dst_desc()),
        packed(builder, DNNL_ARG_WEIGHTS, kernel, strided(kernel), description.weights_desc())};
    Value result =
        builder.derive(convolution.inputShape, channelsLastStrides(convolution.inputShape), {gradient});
    builder.emit(makeStep(builder, nameOf("convolution gradient", convolution), description, reads,
                          {{DNNL_ARG_DIFF_SRC, description.diff_src_desc(), result.buffer}}));
    return result;
}

Value forwardPrimitive(Builder& builder, const Convolution& convolution, const Value& input,
                       const ConvolutionTail& tail) {
    const auto description = inBestType(builder, convolution, [&](Type type) {
        return describeForward(convolution, tail, dnnl::prop_kind::forward_inference, type);
    });
    const Value kernel = groupedKernel(convolution);
    std::vector<Value> sources{input, kernel};
    std::vector reads{
        packed(builder, DNNL_ARG_SRC, input, channelsLast(convolution.inputShape), description.src_desc()),
        packed(builder, DNNL_ARG_WEIGHTS, kernel, strided(kernel), description.weights_desc())};
    if (tail.bias) {
        sources.push_back(*tail.bias);
        reads.push_back({DNNL_ARG_BIAS, strided(*tail.bias), tail.bias->buffer});
    }
    if (tail.addend)
        sources.push_back(*tail.addend);
    Value result =
        builder.derive(convolution.outputShape, channelsLastStrides(convolution.outputShape), sources);
    if (tail.addend)
        seed(builder, *tail.addend, result);
    builder.emit(makeStep(builder, nameOf("convolution", convolution), description, reads,
                          {{DNNL_ARG_DST, description.dst_desc(), result.buffer}}));
    return result;
}

bool takesWinograd(const Builder& builder, const Convolution& convolution) {
    return builder.allowsWinograd() && suitsWinograd(convolution) && !gainsFromBf16(builder, convolution);
}

/// Training magnifies any change in rounding from step to step, so it doesn't take the smaller shortcuts.
/// Their kernels would also have to be rearranged for each step.
bool isTrained(const Builder& builder, const Convolution& convolution) {
    return builder.needsGradient(convolution.kernel);
}

bool isDepthwiseInPlace(const Convolution& convolution) {
    const Window& window = convolution.window;
    return convolution.groups > 1 && convolution.groups == convolution.inputShape[1] &&
           convolution.inputShape == convolution.outputShape && std::ranges::max(window.strides) == 1;
}

/// The gradient of a pointwise or an in-place depthwise layer is such a layer too. oneDNN's forward kernels
/// are the faster ones, and can add to the gradient that is there.
Convolution transposeOf(Builder& builder, const Convolution& convolution) {
    Convolution transpose = convolution;
    std::swap(transpose.inputShape, transpose.outputShape);
    Value& kernel = transpose.kernel;
    if (convolution.groups == 1) {
        std::swap(kernel.shape[0], kernel.shape[1]);
        std::swap(kernel.strides[0], kernel.strides[1]);
        return transpose;
    }
    Value mirrored = kernel;
    for (size_t axis = 2; axis < kernel.rank(); ++axis)
        mirrored = mirrored.sliced(axis, kernel.shape[axis] - 1, kernel.shape[axis], -1);
    kernel = builder.derive(kernel.shape, rowMajorStrides(kernel.shape), {mirrored});
    copy(builder, mirrored, kernel);
    std::swap(transpose.window.padBegin, transpose.window.padEnd);
    return transpose;
}

/// A large kernel that serves many rows is cheap to pack as it is used, and costly to keep packed.
bool staysUnpacked(const Builder& builder, const Convolution& convolution) {
    constexpr size_t largeKernel = 512 << 10;
    constexpr int64_t manyRows = 128;
    return isPointwise(convolution) && !gainsFromBf16(builder, convolution) &&
           convolution.kernel.count() > largeKernel &&
           elementCount(convolution.outputShape) >= manyRows * convolution.outputShape[1];
}

Value unpackedGradient(Builder& builder, const Convolution& convolution, const Value& gradient) {
    const int64_t outputs = convolution.outputShape[1];
    const Value rows{gradient.buffer, {elementCount(gradient.shape) / outputs, outputs}, {outputs, 1}};
    const Value product =
        matmul(builder, rows, convolution.kernel.withUnitAxes({outputs, convolution.inputShape[1]}));
    return {product.buffer, convolution.inputShape, channelsLastStrides(convolution.inputShape)};
}

} // namespace

bool isPointwise(const Convolution& convolution) {
    const Window& window = convolution.window;
    return convolution.groups == 1 && elementCount(window.kernel) == 1 && elementCount(window.strides) == 1 &&
           std::ranges::max(window.padBegin) == 0 && std::ranges::max(window.padEnd) == 0;
}

std::optional<Clamp> clampOf(const Eltwise& function) {
    if (function.kind == Eltwise::Kind::Clip)
        return Clamp{function.alpha, function.beta};
    if (function.kind == Eltwise::Kind::LeakyRelu && function.alpha == 0)
        return Clamp{.low = 0};
    return std::nullopt;
}

Value convolve(Builder& builder, const Convolution& convolution, const Value& input,
               const ConvolutionTail& tail) {
    const std::optional<Clamp> clamp = tail.activation ? clampOf(*tail.activation) : std::nullopt;
    const bool isPlain = !tail.addend && !gainsFromBf16(builder, convolution);
    Value result;
    if (takesWinograd(builder, convolution))
        result =
            convolveWinograd(builder, convolution, input, tail.bias, tail.addend, clamp.value_or(Clamp()));
    else if (isPlain && suitsDenseRow(convolution))
        result = multiplyRow(builder, convolution, input, tail.bias, clamp.value_or(Clamp()));
    else if (isPlain && isSmall(convolution) && !isTrained(builder, convolution))
        result = convolveSmall(builder, convolution, input, tail.bias, clamp.value_or(Clamp()));
    else
        return forwardPrimitive(builder, convolution, input, tail);
    return tail.activation && !clamp ? eltwise(builder, *tail.activation, result).result : result;
}

WeightGradients weightGradients(Builder& builder, const Convolution& convolution, const Value& input,
                                const Value& gradient) {
    const Window& window = convolution.window;
    const Value kernel = groupedKernel(convolution);
    const Value bias = builder.derive({convolution.outputShape[1]}, {1}, {gradient});
    const auto description = describeBackward<dnnl::convolution_backward_weights>(
        describeForward(convolution, {bias}, dnnl::prop_kind::forward_training, Type::f32),
        dnnl::algorithm::convolution_direct, channelsLast(convolution.inputShape),
        anyLayout(kernel.shape, Type::f32), strided(bias), channelsLast(convolution.outputShape),
        window.strides, gapsOf(window), window.padBegin, window.padEnd);
    const BufferId blocked = builder.deriveBytes(description.diff_weights_desc().get_size(), {gradient});
    builder.emit(makeStep(builder, nameOf("kernel gradient", convolution), description,
                          {{DNNL_ARG_SRC, description.src_desc(), input.buffer},
                           {DNNL_ARG_DIFF_DST, description.diff_dst_desc(), gradient.buffer}},
                          {{DNNL_ARG_DIFF_WEIGHTS, description.diff_weights_desc(), blocked},
                           {DNNL_ARG_DIFF_BIAS, strided(bias), bias.buffer}}));
    const Value result = builder.derive(convolution.kernel.shape, convolution.kernel.strides, {gradient});
    emitReorder(builder, description.diff_weights_desc(), blocked, strided(kernel), result.buffer);
    return {result, bias};
}

Value convolveBackward(Builder& builder, const Convolution& convolution, const Value& gradient,
                       const std::optional<Value>& addend) {
    if (takesWinograd(builder, convolution))
        return convolveWinogradBackward(builder, convolution, gradient, addend);
    Value result;
    if (isStem(convolution))
        result = stemGradient(builder, convolution, gradient);
    else if (staysUnpacked(builder, convolution))
        result = unpackedGradient(builder, convolution, gradient);
    else if ((isPointwise(convolution) || isDepthwiseInPlace(convolution)) &&
             !isTrained(builder, convolution))
        return convolve(builder, transposeOf(builder, convolution), gradient, {.addend = addend});
    else
        result = backwardPrimitive(builder, convolution, gradient);
    return addend ? binary(builder, kernels::Binary::Add, result, *addend) : result;
}

} // namespace jostle::steps
