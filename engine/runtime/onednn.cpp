#include "runtime/onednn.h"

namespace jostle::onednn {
namespace {

using Tag = dnnl::memory::format_tag;
constexpr auto f32 = dnnl::memory::data_type::f32;

/// Makes its memory objects on the first call, so each executor's copy has its own.
class PrimitiveCall {
public:
    PrimitiveCall(dnnl::primitive primitive, std::vector<Argument> arguments)
        : primitive_(std::move(primitive)), arguments_(std::move(arguments)) {}

    void operator()(const Frame& frame) {
        if (memories_.empty()) {
            for (const Argument& argument : arguments_) {
                memories_.emplace_back(argument.layout, engine(), frame.bytes(argument.buffer));
                packed_.push_back({argument.role, memories_.back().get()});
            }
        }
        for (size_t i = 0; i < arguments_.size(); ++i)
            if (void* data = frame.bytes(arguments_[i].buffer); memories_[i].get_data_handle() != data)
                memories_[i].set_data_handle(data);

        thread_local dnnl::stream stream(engine());
        dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive_.get(), stream.get(),
                                                       static_cast<int>(packed_.size()), packed_.data()),
                                "oneDNN could not run a primitive");
        stream.wait();
    }

private:
    dnnl::primitive primitive_;
    std::vector<Argument> arguments_;
    std::vector<dnnl::memory> memories_;
    std::vector<dnnl_exec_arg_t> packed_;
};

} // namespace

const dnnl::engine& engine() {
    // Never destroyed: threads and the library's own cache may hold primitives until the process ends.
    static const auto* const cpu = new dnnl::engine(dnnl::engine::kind::cpu, 0);
    return *cpu;
}

dnnl::primitive_attr attributes() {
    dnnl::primitive_attr attr;
    attr.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attr;
}

Layout strided(const Value& value) {
    // oneDNN picks its fast paths by comparing strides, those of unit axes too.
    const Shape plain = rowMajorStrides(value.shape);
    Shape strides = value.isLaidOut(plain) ? plain : value.strides;
    for (size_t axis = 0; axis < value.rank() && !value.isLaidOut(plain); ++axis)
        if (value.shape[axis] == 1)
            strides[axis] = static_cast<int64_t>(value.count());
    return {value.shape, f32, strides};
}

Layout channelsLast(const Shape& shape, dnnl::memory::data_type type) {
    constexpr Tag tags[] = {Tag::nc, Tag::nwc, Tag::nhwc, Tag::ndhwc};
    return {shape, type, tags[shape.size() - 2]};
}

Layout anyLayout(const Shape& shape, dnnl::memory::data_type type) {
    return {shape, type, Tag::any};
}

Shape gapsOf(const steps::Window& window) {
    Shape gaps = window.dilations;
    for (int64_t& gap : gaps)
        --gap;
    return gaps;
}

Function functionOf(const steps::Eltwise& eltwise) {
    using Kind = steps::Eltwise::Kind;
    using enum dnnl::algorithm;
    switch (eltwise.kind) {
    case Kind::LeakyRelu:
        return {eltwise_relu, eltwise.alpha, 0};
    case Kind::Clip:
        return {eltwise_clip, eltwise.alpha, eltwise.beta};
    case Kind::Elu:
        return {eltwise_elu, eltwise.alpha, 0};
    case Kind::Sigmoid:
        return {eltwise_logistic, 0, 0};
    case Kind::Tanh:
        return {eltwise_tanh, 0, 0};
    case Kind::Swish:
        return {eltwise_swish, eltwise.alpha, 0};
    case Kind::HardSwish:
        return {eltwise_hardswish, 1.0F / 6, 0.5F};
    case Kind::Gelu:
        return {eltwise_gelu_erf, 0, 0};
    case Kind::GeluByTanh:
        return {eltwise_gelu_tanh, 0, 0};
    case Kind::Softplus:
        return {eltwise_soft_relu, 1, 0};
    case Kind::Exp:
        return {eltwise_exp, 0, 0};
    case Kind::Log:
        return {eltwise_log, 0, 0};
    case Kind::Sqrt:
        return {eltwise_sqrt, 0, 0};
    case Kind::Abs:
        return {eltwise_abs, 0, 0};
    case Kind::Linear:
        break;
    }
    return {eltwise_linear, eltwise.alpha, eltwise.beta};
}

Step makeStep(Builder& builder, const std::string& name, const dnnl::primitive_desc_base& description,
              const std::vector<Argument>& reads, const std::vector<Argument>& writes) {
    Step step{.name = name + " " + description.impl_info_str()};
    std::vector<Argument> arguments = reads;
    arguments.insert(arguments.end(), writes.begin(), writes.end());
    for (const Argument& argument : reads)
        step.reads.push_back(argument.buffer);
    for (const Argument& argument : writes)
        step.writes.push_back(argument.buffer);
    if (const Layout scratch = description.scratchpad_desc(); scratch.get_size() > 0) {
        step.writes.push_back(builder.deriveBytes(scratch.get_size(), {{.buffer = step.writes.front()}}));
        arguments.push_back({DNNL_ARG_SCRATCHPAD, scratch, step.writes.back()});
    }
    step.kernel = PrimitiveCall(dnnl::primitive(description.get()), std::move(arguments));
    return step;
}

void emitReorder(Builder& builder, const Layout& from, BufferId source, const Layout& to, BufferId target) {
    const dnnl::reorder::primitive_desc description(engine(), from, engine(), to, attributes());
    builder.emit(makeStep(builder, "reorder", description, {{DNNL_ARG_FROM, from, source}},
                          {{DNNL_ARG_TO, to, target}}));
}

} // namespace jostle::onednn
