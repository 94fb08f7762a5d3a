#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <algorithm>

namespace jostle {
namespace {

using kernels::Binary;

/// Reduced axes stay, with extent 1; readers add a reshape to drop them.
class Reduce final : public Op {
public:
    enum class Kind { Sum, Mean, Maximum };

    explicit Reduce(Kind kind) : Op(1, 1), kind_(kind) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        Shape shape = inputs[0].shape;
        for (const int64_t axis : node.integers("axes"))
            shape[resolveAxis(axis, shape.size())] = 1;
        return shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands&) const override {
        return std::ranges::count(node.integers("axes"), 0) == 0;
    }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        if (input.shape == lowering.shape)
            return input;
        if (kind_ == Kind::Maximum)
            return maximum(builder, input, lowering.shape);

        Value sum = steps::reduceTo(builder, Binary::Add, input, lowering.shape);
        builder.onBackward(sum, [=, &builder](const Value& gradient) {
            builder.addGradient(input, gradient.broadcastTo(input.shape));
        });
        if (kind_ == Kind::Sum)
            return sum;
        const size_t terms = input.count() / sum.count();
        return functions::binary(builder, Binary::Divide, sum, builder.scalar(static_cast<float>(terms)));
    }

private:
    static Value maximum(Builder& builder, const Value& input, const Shape& shape) {
        Value result = steps::reduceTo(builder, Binary::Maximum, input, shape);
        builder.onBackward(result, [=, &builder](const Value& gradient) {
            // Ties share the gradient evenly.
            const Value winners = steps::binary(builder, Binary::Equal, input, result);
            const Value share = steps::binary(builder, Binary::Divide, gradient,
                                              steps::reduceTo(builder, Binary::Add, winners, shape));
            builder.addGradient(input, steps::binary(builder, Binary::Multiply, winners, share));
        });
        return result;
    }

    Kind kind_;
};

} // namespace

void addReductionOps(OpTable& table) {
    table["ReduceSum"] = std::make_shared<Reduce>(Reduce::Kind::Sum);
    table["ReduceMean"] = std::make_shared<Reduce>(Reduce::Kind::Mean);
    table["ReduceMax"] = std::make_shared<Reduce>(Reduce::Kind::Maximum);
}

} // namespace jostle
