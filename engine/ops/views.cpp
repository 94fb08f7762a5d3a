#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <algorithm>
#include <numeric>

namespace jostle {
namespace {

Shape withoutUnitAxes(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

/// This op also stands for dropout, which does nothing at inference. In training it multiplies by a fed mask.
class Identity final : public Op {
public:
    Identity() : Op(1, 1) {}
    Shape shape(const Node&, const Operands& inputs) const override { return inputs[0].shape; }
    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        if (!lowering.training)
            return lowering.inputs[0];
        return functions::binary(lowering.builder, kernels::Binary::Multiply, lowering.inputs[0],
                                 lowering.builder.feed(lowering.node.output, lowering.shape));
    }
};

/// `shape` has −1 on axis 0, which takes up whatever the batch adds.
class Reshape final : public Op {
public:
    Reshape() : Op(1, 1) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        Shape shape = node.integers("shape");
        const int64_t count = elementCount(inputs[0].shape);
        if (!shape.empty())
            shape[0] = count / std::max<int64_t>(elementCount({shape.begin() + 1, shape.end()}), 1);
        if (elementCount(shape) != count)
            refuse("It can't take the shape {}.", describe(node.integers("shape")));
        return shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands&) const override {
        return !node.integers("shape").empty();
    }

    Value lower(const Lowering& lowering) const override {
        return functions::reshape(lowering.builder, lowering.inputs[0], lowering.shape);
    }
};

class Transpose final : public Op {
public:
    Transpose() : Op(1, 1) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        const Shape& input = inputs[0].shape;
        Shape axes(input.size());
        std::iota(axes.begin(), axes.end(), 0);
        if (!std::ranges::is_permutation(node.integers("perm"), axes))
            refuse("Its order of axes is not a permutation.");
        return Value{0, input, input}.transposed(node.integers("perm")).shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands&) const override {
        const Shape order = node.integers("perm");
        return !order.empty() && order[0] == 0;
    }

    Value lower(const Lowering& lowering) const override {
        return lowering.inputs[0].transposed(lowering.node.integers("perm"));
    }
};

} // namespace

Value functions::relayout(Builder& builder, const Value& value, const Shape& strides) {
    Value result = steps::relayout(builder, value, strides);
    if (result.buffer != value.buffer)
        builder.onBackward(result,
                           [=, &builder](const Value& gradient) { builder.addGradient(value, gradient); });
    return result;
}

Value functions::channelsLast(Builder& builder, const Value& value) {
    return relayout(builder, value, channelsLastStrides(value.shape));
}

Value functions::reshape(Builder& builder, const Value& value, const Shape& shape) {
    if (withoutUnitAxes(shape) == withoutUnitAxes(value.shape))
        return value.withUnitAxes(shape);
    return {rowMajor(builder, value).buffer, shape, rowMajorStrides(shape)};
}

void addViewOps(OpTable& table) {
    table["Identity"] = table["Dropout"] = std::make_shared<Identity>();
    table["Reshape"] = std::make_shared<Reshape>();
    table["Transpose"] = std::make_shared<Transpose>();
}

} // namespace jostle
