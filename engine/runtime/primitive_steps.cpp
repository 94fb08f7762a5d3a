#include "runtime/primitive_steps.h"

#include "runtime/onednn.h"

#include <fmt/format.h>

namespace jostle::steps {
using namespace onednn;
namespace {

dnnl::prop_kind purposeOf(const Builder& builder, const Value& input) {
    return builder.needsGradient(input) ? dnnl::prop_kind::forward_training
                                        : dnnl::prop_kind::forward_inference;
}

dnnl::algorithm algorithmOf(Pooling kind) {
    if (kind == Pooling::Maximum)
        return dnnl::algorithm::pooling_max;
    if (kind == Pooling::AverageWithPadding)
        return dnnl::algorithm::pooling_avg_include_padding;
    return dnnl::algorithm::pooling_avg_exclude_padding;
}

/// The notes that a primitive leaves for its backward pass, if it has any.
std::vector<Argument> workspaceOf(Builder& builder, const dnnl::primitive_desc_base& description,
                                  const Value& input) {
    const Layout layout = description.workspace_desc();
    if (layout.get_size() == 0)
        return {};
    return {{DNNL_ARG_WORKSPACE, layout, builder.deriveBytes(layout.get_size(), {input})}};
}

std::vector<Argument> operator+(std::vector<Argument> first, const std::vector<Argument>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

} // namespace

void reorder(Builder& builder, const Value& from, const Value& to) {
    emitReorder(builder, strided(from), from.buffer, strided(to), to.buffer);
}

Differentiable eltwise(Builder& builder, const Eltwise& function, const Value& input) {
    const Function map = functionOf(function);
    const Layout flat = strided({input.buffer, {elementCount(input.shape)}, {1}});
    const auto forward = describeMap<dnnl::eltwise_forward>(purposeOf(builder, input), map.algorithm, flat,
                                                            map.alpha, map.beta);
    const Value result = builder.derive(input.shape, input.strides, {input});
    Step step = makeStep(builder, "activation", forward, {{DNNL_ARG_SRC, flat, input.buffer}},
                         {{DNNL_ARG_DST, flat, result.buffer}});
    step.mayOverwrite = input.buffer;
    builder.emit(std::move(step));

    return {result, [=, &builder](const Value& gradient) {
                const auto backward = describeMapBackward<dnnl::eltwise_backward>(forward, map.algorithm,
                                                                                  flat, map.alpha, map.beta);
                Value slope = builder.derive(input.shape, input.strides, {gradient});
                Step reverse =
                    makeStep(builder, "activation gradient", backward,
                             {{DNNL_ARG_SRC, flat, input.buffer}, {DNNL_ARG_DIFF_DST, flat, gradient.buffer}},
                             {{DNNL_ARG_DIFF_SRC, flat, slope.buffer}});
                reverse.mayOverwrite = gradient.buffer;
                builder.emit(std::move(reverse));
                return slope;
            }};
}

Differentiable pool(Builder& builder, Pooling kind, const Window& window, const Value& input,
                    const Shape& shape) {
    const dnnl::algorithm algorithm = algorithmOf(kind);
    const Layout source = channelsLast(input.shape);
    const Layout target = channelsLast(shape);
    const auto forward = describe<PoolingForward>(attributes(), purposeOf(builder, input), algorithm, source,
                                                  target, window.strides, window.kernel, gapsOf(window),
                                                  window.padBegin, window.padEnd);
    const Value result = builder.derive(shape, channelsLastStrides(shape), {input});
    const auto workspace = workspaceOf(builder, forward, input);
    builder.emit(makeStep(builder, "pool", forward, {{DNNL_ARG_SRC, source, input.buffer}},
                          std::vector<Argument>{{DNNL_ARG_DST, target, result.buffer}} + workspace));

    return {result, [=, &builder](const Value& gradient) {
                const auto backward = describeBackward<PoolingBackward>(
                    forward, algorithm, source, target, window.strides, window.kernel, gapsOf(window),
                    window.padBegin, window.padEnd);
                Value slope = builder.derive(input.shape, input.strides, {gradient});
                builder.emit(
                    makeStep(builder, "pool gradient", backward,
                             std::vector<Argument>{{DNNL_ARG_DIFF_DST, target, gradient.buffer}} + workspace,
                             {{DNNL_ARG_DIFF_SRC, source, slope.buffer}}));
                return slope;
            }};
}

Differentiable normaliseResponse(Builder& builder, const ResponseNorm& norm, const Value& input) {
    constexpr auto algorithm = dnnl::algorithm::lrn_across_channels;
    const Layout data = channelsLast(input.shape);
    const auto forward = describeMap<dnnl::lrn_forward>(purposeOf(builder, input), algorithm, data, norm.size,
                                                        norm.alpha, norm.beta, norm.bias);
    const Value result = builder.derive(input.shape, input.strides, {input});
    const auto workspace = workspaceOf(builder, forward, input);
    builder.emit(makeStep(builder, "response norm", forward, {{DNNL_ARG_SRC, data, input.buffer}},
                          std::vector<Argument>{{DNNL_ARG_DST, data, result.buffer}} + workspace));

    return {result, [=, &builder](const Value& gradient) {
                const auto backward = describeMapBackward<dnnl::lrn_backward>(
                    forward, algorithm, data, norm.size, norm.alpha, norm.beta, norm.bias);
                Value slope = builder.derive(input.shape, input.strides, {gradient});
                std::vector<Argument> reads{{DNNL_ARG_SRC, data, input.buffer},
                                            {DNNL_ARG_DIFF_DST, data, gradient.buffer}};
                if (backward.workspace_desc().get_size() > 0)
                    reads = reads + workspace;
                builder.emit(makeStep(builder, "response norm gradient", backward, reads,
                                      {{DNNL_ARG_DIFF_SRC, data, slope.buffer}}));
                return slope;
            }};
}

Value matmul(Builder& builder, const Value& first, const Value& second) {
    Shape shape = broadcastShapes({first.shape.begin(), first.shape.end() - 2},
                                  {second.shape.begin(), second.shape.end() - 2});
    shape.insert(shape.end(), {first.shape[first.rank() - 2], second.shape.back()});
    Value result = builder.derive(shape, rowMajorStrides(shape), {first, second});
    const auto description =
        describe<dnnl::matmul>(attributes(), strided(first), strided(second), strided(result));
    builder.emit(makeStep(
        builder, "matmul", description,
        {{DNNL_ARG_SRC, strided(first), first.buffer}, {DNNL_ARG_WEIGHTS, strided(second), second.buffer}},
        {{DNNL_ARG_DST, strided(result), result.buffer}}));
    return result;
}

bool hasBf16() {
    // An instruction set's bits include those of the sets that it extends.
    constexpr auto needed = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

std::string oneDnnVersion() {
    return fmt::format("{}.{}.{}", dnnl::version()->major, dnnl::version()->minor, dnnl::version()->patch);
}

} // namespace jostle::steps
