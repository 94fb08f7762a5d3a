#include "runtime/recurrent_tape.h"

#include "kernels/kernels.h"
#include "runtime/onednn.h"

#include <algorithm>
#include <span>

namespace jostle::steps::recurrent {

void addProduct(std::string_view layout, RowsAt first, RowsAt second, RowsAt sums, int64_t rows,
                int64_t inner, int64_t columns) {
    dnnl::error::wrap_c_api(dnnl_sgemm(layout[0], layout[1], rows, columns, inner, 1, first.data,
                                       first.stride, second.data, second.stride, 1, sums.data, sums.stride),
                            "could not multiply the matrices of a recurrent layer");
}

Value rowMajorFrom(Builder& builder, const Shape& shape, const std::vector<Value>& inputs) {
    return builder.derive(shape, rowMajorStrides(shape), inputs);
}

std::vector<BufferId> buffersOfAll(const std::vector<Value>& values) {
    std::vector<BufferId> buffers;
    for (const Value& value : values)
        if (std::ranges::count(buffers, value.buffer) == 0)
            buffers.push_back(value.buffer);
    return buffers;
}

void Tape::activate(size_t which, float* data, int64_t count) const {
    const std::span values(data, static_cast<size_t>(count));
    switch (recurrence.activations[which]) {
    case Activation::Linear:
        break;
    case Activation::Sigmoid:
        for (float& value : values)
            value /= 2;
        kernels::hyperbolicTangent(values, values);
        for (float& value : values)
            value = (value + 1) / 2;
        break;
    case Activation::HardSigmoid:
        for (float& value : values)
            value = std::clamp(value * recurrence.hardSigmoidSlope + 0.5F, 0.0F, 1.0F);
        break;
    case Activation::Tanh:
        kernels::hyperbolicTangent(values, values);
        break;
    case Activation::Relu:
        for (float& value : values)
            value = std::max(value, 0.0F);
        break;
    }
}

void Tape::applySlope(size_t which, const float* results, float* gradients, int64_t count) const {
    const auto scaleBy = [&](auto slope) {
        for (int64_t i = 0; i < count; ++i)
            gradients[i] *= slope(results[i]);
    };
    switch (recurrence.activations[which]) {
    case Activation::Linear:
        break;
    case Activation::Sigmoid:
        scaleBy([](float y) { return y * (1 - y); });
        break;
    case Activation::HardSigmoid:
        scaleBy([&](float y) { return y > 0 && y < 1 ? recurrence.hardSigmoidSlope : 0; });
        break;
    case Activation::Tanh:
        scaleBy([](float y) { return 1 - y * y; });
        break;
    case Activation::Relu:
        scaleBy([](float y) { return y > 0 ? 1.0F : 0.0F; });
        break;
    }
}

} // namespace jostle::steps::recurrent
