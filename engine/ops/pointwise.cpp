#include "core/threads.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

// Functions of one value that oneDNN has no primitive, or no gradient, for.
namespace jostle {
namespace {

using Apply = std::function<void(std::span<const float>, std::span<float>)>;

Value mapValues(Builder& builder, const std::string& name, const Value& input, const Apply& apply) {
    Value result = builder.derive(input.shape, input.strides, {input});
    builder.emit({name,
                  {input.buffer},
                  {result.buffer},
                  [=, count = input.count()](const Frame& frame) {
                      splitRange(count, 1, [&](size_t begin, size_t end) {
                          apply({frame[input] + begin, end - begin}, {frame[result] + begin, end - begin});
                      });
                  },
                  input.buffer});
    return result;
}

class Pointwise final : public Op {
public:
    using Slope = Value (*)(Builder&, const Value& input, const Value& gradient);

    Pointwise(Apply apply, Slope slope) : Op(1, 1), apply_(std::move(apply)), slope_(slope) {}
    Shape shape(const Node&, const Operands& inputs) const override { return inputs[0].shape; }
    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        const Value result = mapValues(builder, lowering.node.op, input, apply_);
        return functions::record(builder, input,
                                 {result, [=, slope = slope_, &builder](const Value& gradient) {
                                      return slope(builder, input, gradient);
                                  }});
    }

private:
    Apply apply_;
    Slope slope_;
};

/// Raises each value to the attribute "exponent", which is no whole number.
class Power final : public Op {
public:
    Power() : Op(1, 1) {}
    Shape shape(const Node&, const Operands& inputs) const override { return inputs[0].shape; }
    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        const float exponent = lowering.node.real("exponent");
        const Apply raise = [exponent](std::span<const float> bases, std::span<float> powers) {
            for (size_t i = 0; i < bases.size(); ++i)
                powers[i] = std::pow(bases[i], exponent);
        };
        const Apply differentiate = [exponent](std::span<const float> bases, std::span<float> slopes) {
            for (size_t i = 0; i < bases.size(); ++i) {
                const float base = bases[i] == 0 && exponent < 1 ? functions::besideZero : bases[i];
                slopes[i] = exponent * std::pow(base, exponent - 1);
            }
        };
        const auto inputGradient = [=, &builder](const Value& gradient) {
            const Value slopes = mapValues(builder, "Pow's slope", input, differentiate);
            return steps::binary(builder, kernels::Binary::Multiply, gradient, slopes);
        };
        return functions::record(builder, input, {mapValues(builder, "Pow", input, raise), inputGradient});
    }
};

Value erfSlope(Builder& builder, const Value& input, const Value& gradient) {
    using Kind = steps::Eltwise::Kind;
    const Value square = steps::binary(builder, kernels::Binary::Multiply, input, input);
    const Value power =
        steps::eltwise(builder, {Kind::Linear, -1, std::log(2 * std::numbers::inv_sqrtpi_v<float>)}, square)
            .result;
    return steps::binary(builder, kernels::Binary::Multiply, gradient,
                         steps::eltwise(builder, {Kind::Exp}, power).result);
}

} // namespace

void addPointwiseOps(OpTable& table) {
    table["Erf"] = std::make_shared<Pointwise>(kernels::errorFunction, erfSlope);
    table["Pow"] = std::make_shared<Power>();
    // Its true slope is zero, which would hide a quantised model from every gradient attack.
    table["Round"] = std::make_shared<Pointwise>(
        kernels::roundToEven, [](Builder&, const Value&, const Value& gradient) { return gradient; });
}

} // namespace jostle
