#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <algorithm>

namespace jostle {
namespace {

using kernels::Binary;

/// The gradient of one operand, before it is summed over the axes that it was broadcast along.
Value operandGradient(Builder& builder, Binary op, bool ofFirst, const Value& first, const Value& second,
                      const Value& result, const Value& gradient) {
    const auto apply = [&](Binary step, const Value& a, const Value& b) {
        return steps::binary(builder, step, a, b);
    };
    const auto negated = [&](const Value& value) {
        return apply(Binary::Multiply, value, builder.scalar(-1));
    };
    switch (op) {
    case Binary::Subtract:
        return ofFirst ? gradient : negated(gradient);
    case Binary::Multiply:
        return apply(Binary::Multiply, gradient, ofFirst ? second : first);
    case Binary::Divide: {
        const Value quotient = apply(Binary::Divide, gradient, second);
        return ofFirst ? quotient : negated(apply(Binary::Multiply, quotient, result));
    }
    case Binary::Maximum:
    case Binary::Minimum: {
        // A tie goes to the second operand, so max(x, 0) has ReLU's slope at zero.
        const Value toSecond = apply(Binary::Multiply, gradient, apply(Binary::Equal, result, second));
        return ofFirst ? apply(Binary::Subtract, gradient, toSecond) : toSecond;
    }
    default:
        return gradient;
    }
}

class Broadcasting : public Op {
public:
    Broadcasting() : Op(2, 2) {}

    Shape shape(const Node&, const Operands& inputs) const override {
        return broadcastShapes(inputs[0].shape, inputs[1].shape);
    }

    bool keepsSamplesApart(const Node& node, const Operands& inputs) const override {
        const Shape result = shape(node, inputs);
        return !result.empty() && std::ranges::all_of(inputs, [&](const Operand& input) {
            const bool reachesBatch = input.shape.size() == result.size();
            return input.varies ? reachesBatch && input.shape[0] == result[0]
                                : !reachesBatch || input.shape[0] == 1;
        });
    }
};

class Arithmetic : public Broadcasting {
public:
    explicit Arithmetic(Binary op) : op_(op) {}

    Value lower(const Lowering& lowering) const override {
        return functions::binary(lowering.builder, op_, lowering.inputs[0], lowering.inputs[1]);
    }

private:
    Binary op_;
};

/// A sum or a product. With a weight as one operand, it is the bias or the scale of the layer ahead of it.
class SumOrProduct final : public Arithmetic {
public:
    explicit SumOrProduct(Binary op) : Arithmetic(op), role_(op == Binary::Add ? Role::Bias : Role::Scale) {}

    /// Arithmetic ahead of the first layer is preprocessing.
    Role roleOfInput(size_t, bool afterFirstLayer) const override {
        return afterFirstLayer ? role_ : Role::Other;
    }

    /// A lone number that meets many channels is a constant of some formula.
    bool learns(const WeightInfo& weight, const Shape& output) const override {
        return weight.role != Role::Other && (elementCount(weight.shape) > 1 || elementCount(output) == 1);
    }

    bool isChannelAffine(const Operands& inputs, size_t channelAxis) const override {
        if (inputs[1].varies)
            return false;
        // Broadcasting lines the constant's axes up with the last axes of the data.
        const Shape& constant = inputs[1].shape;
        const size_t firstAxis = inputs[0].shape.size() - constant.size();
        for (size_t axis = 0; axis < constant.size(); ++axis)
            if (constant[axis] != 1 && firstAxis + axis != channelAxis)
                return false;
        return true;
    }

    ChannelAffine channelAffine(Builder&, const Node&, const std::vector<Value>& constants) const override {
        const Value flat = constants[0].withUnitAxes({elementCount(constants[0].shape)});
        if (role_ == Role::Scale)
            return {.scale = flat};
        return {.shift = flat};
    }

private:
    Role role_;
};

class PRelu final : public Broadcasting {
public:
    bool learns(const WeightInfo&, const Shape&) const override { return true; }
    std::optional<float> initialValue() const override { return 0.25F; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        const Value above = functions::activate(builder, {steps::Eltwise::Kind::LeakyRelu}, input);
        const Value below = functions::binary(builder, Binary::Subtract, input, above);
        return functions::binary(builder, Binary::Add, above,
                                 functions::binary(builder, Binary::Multiply, below, lowering.inputs[1]));
    }
};

} // namespace

Value functions::binary(Builder& builder, Binary op, const Value& first, const Value& second) {
    Value result = steps::binary(builder, op, first, second);
    builder.onBackward(result, [=, &builder](const Value& gradient) {
        for (const bool ofFirst : {true, false}) {
            const Value& operand = ofFirst ? first : second;
            if (builder.needsGradient(operand)) {
                const Value full = operandGradient(builder, op, ofFirst, first, second, result, gradient);
                builder.addGradient(operand, steps::reduceTo(builder, Binary::Add, full, operand.shape));
            }
        }
    });
    return result;
}

void addArithmeticOps(OpTable& table) {
    table["Add"] = std::make_shared<SumOrProduct>(Binary::Add);
    table["Sub"] = std::make_shared<Arithmetic>(Binary::Subtract);
    table["Mul"] = std::make_shared<SumOrProduct>(Binary::Multiply);
    table["Div"] = std::make_shared<Arithmetic>(Binary::Divide);
    table["Max"] = std::make_shared<Arithmetic>(Binary::Maximum);
    table["Min"] = std::make_shared<Arithmetic>(Binary::Minimum);
    table["PRelu"] = std::make_shared<PRelu>();
}

} // namespace jostle
