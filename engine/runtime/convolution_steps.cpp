#include "runtime/convolution_steps.h"

#include "runtime/array_steps.h"
#include "runtime/onednn.h"

#include <fmt/core.h>

namespace jostle::steps {
using namespace onednn;
namespace {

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

Argument packKernel(Builder& builder, const Value& kernel, const Layout& layout) {
    const BufferId packed = builder.deriveBytes(layout.get_size(), {kernel});
    emitReorder(builder, strided(kernel), kernel.buffer, layout, packed);
    return {DNNL_ARG_WEIGHTS, layout, packed};
}

auto describeForward(const Convolution& convolution, const ConvolutionTail& tail, dnnl::prop_kind purpose) {
    dnnl::post_ops after;
    if (tail.addend)
        after.append_sum();
    if (tail.activation)
        append(after, functionOf(*tail.activation));
    dnnl::primitive_attr attr = attributes();
    attr.set_post_ops(after);
    const Window& window = convolution.window;
    return describe<dnnl::convolution_forward>(
        attr, purpose, dnnl::algorithm::convolution_direct, channelsLast(convolution.inputShape),
        anyLayout(groupedKernel(convolution).shape), tail.bias ? strided(*tail.bias) : Layout(),
        channelsLast(convolution.outputShape), window.strides, gapsOf(window), window.padBegin,
        window.padEnd);
}

std::string nameOf(std::string_view kind, const Convolution& convolution) {
    return fmt::format("{} {} to {}, window {}, {} groups,", kind, describe(convolution.inputShape),
                       describe(convolution.outputShape), describe(convolution.window.kernel),
                       convolution.groups);
}

} // namespace

Value convolve(Builder& builder, const Convolution& convolution, const Value& input,
               const ConvolutionTail& tail) {
    const auto description = describeForward(convolution, tail, dnnl::prop_kind::forward_inference);
    std::vector<Value> sources{input, convolution.kernel};
    std::vector<Argument> reads{{DNNL_ARG_SRC, description.src_desc(), input.buffer},
                                packKernel(builder, groupedKernel(convolution), description.weights_desc())};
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

Value convolveBackward(Builder& builder, const Convolution& convolution, const Value& gradient,
                       const std::optional<Value>& addend) {
    const Window& window = convolution.window;
    const Value kernel = groupedKernel(convolution);
    const auto description = describeBackward<dnnl::convolution_backward_data>(
        describeForward(convolution, {}, dnnl::prop_kind::forward_training),
        dnnl::algorithm::convolution_direct, channelsLast(convolution.inputShape), anyLayout(kernel.shape),
        channelsLast(convolution.outputShape), window.strides, gapsOf(window), window.padBegin,
        window.padEnd);
    const Value result =
        builder.derive(convolution.inputShape, channelsLastStrides(convolution.inputShape), {gradient});
    builder.emit(makeStep(builder, nameOf("convolution gradient", convolution), description,
                          {{DNNL_ARG_DIFF_DST, description.diff_dst_desc(), gradient.buffer},
                           packKernel(builder, kernel, description.weights_desc())},
                          {{DNNL_ARG_DIFF_SRC, description.diff_src_desc(), result.buffer}}));
    return addend ? binary(builder, kernels::Binary::Add, result, *addend) : result;
}

} // namespace jostle::steps
