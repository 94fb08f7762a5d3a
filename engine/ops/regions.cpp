#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <algorithm>

// Ops that copy to or from a part of a tensor.
namespace jostle {
namespace {

/// Gives `input` the gradient that lies in `part`, a view into a larger gradient.
void addPartAsGradient(Builder& builder, const Value& input, const Value& part) {
    if (!builder.needsGradient(input))
        return;
    const Value gradient = builder.derive(input.shape, input.strides, {part});
    steps::copy(builder, part, gradient);
    builder.addGradient(input, gradient);
}

class Concat final : public Op {
public:
    Concat() : Op(1, SIZE_MAX) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        Shape shape = inputs[0].shape;
        const size_t axis = resolveAxis(node.integer("axis"), shape.size());
        for (size_t i = 1; i < inputs.size(); ++i) {
            const Shape& other = inputs[i].shape;
            for (size_t each = 0; each < shape.size(); ++each)
                if (other.size() != shape.size() || (each != axis && other[each] != shape[each]))
                    refuse("The shapes may differ only on axis {}.", axis);
            shape[axis] += other[axis];
        }
        return shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands& inputs) const override {
        return node.integer("axis") != 0 && std::ranges::all_of(inputs, &Operand::varies);
    }

    /// A transformer's class token is a learned weight that is joined to its patches.
    bool learns(const WeightInfo& weight, const Shape&) const override {
        return weight.role != Role::Other || elementCount(weight.shape) > 1;
    }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const size_t axis = resolveAxis(lowering.node.integer("axis"), lowering.shape.size());
        Value result =
            builder.derive(lowering.shape, stridesLike(lowering.shape, lowering.inputs[0]), lowering.inputs);
        int64_t start = 0;
        for (const Value& input : lowering.inputs) {
            steps::copy(builder, input, result.sliced(axis, start, input.shape[axis]));
            start += input.shape[axis];
        }
        builder.onBackward(result, [axis, inputs = lowering.inputs, &builder](const Value& gradient) {
            int64_t from = 0;
            for (const Value& input : inputs) {
                addPartAsGradient(builder, input, gradient.sliced(axis, from, input.shape[axis]));
                from += input.shape[axis];
            }
        });
        return result;
    }
};

/// Takes `extent` elements along one axis, beginning at `start` and `step` apart.
class Slice final : public AxisOp {
public:
    int64_t extentFrom(const Node& node, int64_t before) const override {
        const int64_t first = node.integer("start");
        const int64_t last = first + (node.integer("extent") - 1) * node.integer("step", 1);
        if (node.integer("extent") > 0 && (std::min(first, last) < 0 || std::max(first, last) >= before))
            refuse("It reaches outside its input.");
        return node.integer("extent");
    }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        const auto partOf = [node = lowering.node](const Value& whole) {
            return whole.sliced(resolveAxis(node.integer("axis"), whole.rank()), node.integer("start"),
                                node.integer("extent"), node.integer("step", 1));
        };
        Value result = builder.derive(lowering.shape, stridesLike(lowering.shape, input), {input});
        steps::copy(builder, partOf(input), result);
        builder.onBackward(result, [=, &builder](const Value& gradient) {
            const Value whole = builder.derive(input.shape, input.strides, {gradient});
            steps::fill(builder, whole, 0);
            steps::copy(builder, gradient, partOf(whole));
            builder.addGradient(input, whole);
        });
        return result;
    }
};

/// Pads with a constant. Readers turn the other modes into gathers, and cropping into slices.
class Pad final : public Op {
public:
    Pad() : Op(1, 1) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        Shape shape = inputs[0].shape;
        const Shape pads = node.integers("pads");
        if (pads.size() != 2 * shape.size() ||
            std::ranges::any_of(pads, [](int64_t pad) { return pad < 0 || pad > INT32_MAX; }))
            refuse("It needs two pads for each axis, none negative.");
        for (size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] += pads[axis] + pads[shape.size() + axis];
        return shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands& inputs) const override {
        const Shape pads = node.integers("pads");
        return !pads.empty() && pads[0] == 0 && pads[inputs[0].shape.size()] == 0;
    }

    Value lower(const Lowering& lowering) const override {
        const Shape pads = lowering.node.integers("pads");
        const auto middle = pads.begin() + static_cast<ptrdiff_t>(pads.size() / 2);
        return functions::pad(lowering.builder, lowering.inputs[0], {pads.begin(), middle},
                              {middle, pads.end()}, lowering.node.real("value"));
    }
};

} // namespace

Value functions::pad(Builder& builder, const Value& input, const Shape& before, const Shape& after,
                     float value) {
    Shape shape = input.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] += before[axis] + after[axis];
    const auto interiorOf = [=](Value padded) {
        for (size_t axis = 0; axis < padded.rank(); ++axis)
            padded = padded.sliced(axis, before[axis], input.shape[axis]);
        return padded;
    };
    Value result = builder.derive(shape, stridesLike(shape, input), {input});
    steps::fill(builder, result, value);
    steps::copy(builder, input, interiorOf(result));
    builder.onBackward(result, [=, &builder](const Value& gradient) {
        addPartAsGradient(builder, input, interiorOf(gradient));
    });
    return result;
}

void addRegionOps(OpTable& table) {
    table["Concat"] = std::make_shared<Concat>();
    table["Slice"] = std::make_shared<Slice>();
    table["Pad"] = std::make_shared<Pad>();
}

} // namespace jostle
