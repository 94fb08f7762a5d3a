#pragma once

// Private to the runtime. All that differs between oneDNN 2 and 3 is in this file.

#include "runtime/primitive_steps.h"

#include <oneapi/dnnl/dnnl.hpp>

namespace jostle::onednn {

using Layout = dnnl::memory::desc;

const dnnl::engine& engine();

/// Asks for a scratchpad of our own, since the library's ties a primitive to the thread that made it.
dnnl::primitive_attr attributes();

Layout strided(const Value& value);
Layout channelsLast(const Shape& shape, dnnl::memory::data_type type = dnnl::memory::data_type::f32);
Layout anyLayout(const Shape& shape, dnnl::memory::data_type type);

/// oneDNN counts the gaps in a dilated kernel, ONNX the steps.
Shape gapsOf(const steps::Window& window);

struct Function {
    dnnl::algorithm algorithm;
    float alpha;
    float beta;
};

Function functionOf(const steps::Eltwise& eltwise);

struct Argument {
    int role; ///< DNNL_ARG_SRC and so on.
    Layout layout;
    BufferId buffer;
};

/// The step that runs a primitive, named after the implementation that oneDNN chose.
Step makeStep(Builder& builder, const std::string& name, const dnnl::primitive_desc_base& description,
              const std::vector<Argument>& reads, const std::vector<Argument>& writes);

void emitReorder(Builder& builder, const Layout& from, BufferId source, const Layout& to, BufferId target);

#if DNNL_VERSION_MAJOR >= 3

using PoolingForward = dnnl::pooling_forward;
using PoolingBackward = dnnl::pooling_backward;

template <class Primitive, class... Args>
auto describe(const dnnl::primitive_attr& attr, const Args&... args) {
    return typename Primitive::primitive_desc(engine(), args..., attr);
}

template <class Primitive, class Hint, class... Args>
auto describeBackward(const Hint& forward, const Args&... args) {
    return typename Primitive::primitive_desc(engine(), args..., forward, attributes());
}

/// Describes a primitive whose output is laid out like their input.
template <class Primitive, class... Args>
auto describeMap(dnnl::prop_kind kind, dnnl::algorithm algorithm, const Layout& data, const Args&... args) {
    return describe<Primitive>(attributes(), kind, algorithm, data, data, args...);
}

template <class Primitive, class Hint, class... Args>
auto describeMapBackward(const Hint& forward, dnnl::algorithm algorithm, const Layout& data,
                         const Args&... args) {
    return describeBackward<Primitive>(forward, algorithm, data, data, data, args...);
}

inline void append(dnnl::post_ops& tail, const Function& function) {
    tail.append_eltwise(function.algorithm, function.alpha, function.beta);
}

#else

using PoolingForward = dnnl::pooling_v2_forward;
using PoolingBackward = dnnl::pooling_v2_backward;

template <class Primitive, class... Args>
auto describe(const dnnl::primitive_attr& attr, const Args&... args) {
    return typename Primitive::primitive_desc(typename Primitive::desc(args...), attr, engine());
}

template <class Primitive, class Hint, class... Args>
auto describeBackward(const Hint& forward, const Args&... args) {
    return typename Primitive::primitive_desc(typename Primitive::desc(args...), attributes(), engine(),
                                              forward);
}

template <class Primitive, class... Args>
auto describeMap(dnnl::prop_kind kind, dnnl::algorithm algorithm, const Layout& data, const Args&... args) {
    return describe<Primitive>(attributes(), kind, algorithm, data, args...);
}

template <class Primitive, class Hint, class... Args>
auto describeMapBackward(const Hint& forward, dnnl::algorithm algorithm, const Layout& data,
                         const Args&... args) {
    return describeBackward<Primitive>(forward, algorithm, data, data, args...);
}

inline void append(dnnl::post_ops& tail, const Function& function) {
    tail.append_eltwise(1.0F, function.algorithm, function.alpha, function.beta);
}

#endif

} // namespace jostle::onednn
