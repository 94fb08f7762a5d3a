#include "core/threads.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

#include <cmath>
#include <numbers>

// Functions of one value that oneDNN has no primitive, or no gradient, for.
namespace jostle {
namespace {

class Pointwise final : public Op {
public:
    using Apply = void (*)(std::span<const float>, std::span<float>);
    using Slope = Value (*)(Builder&, const Value& input, const Value& gradient);

    Pointwise(Apply apply, Slope slope) : Op(1, 1), apply_(apply), slope_(slope) {}
    Shape shape(const Node&, const Operands& inputs) const override { return inputs[0].shape; }
    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        const Value result = builder.derive(input.shape, input.strides, {input});
        builder.emit({lowering.node.op,
                      {input.buffer},
                      {result.buffer},
                      [=, apply = apply_, count = input.count()](const Frame& frame) {
                          splitRange(count, 1, [&](size_t begin, size_t end) {
                              apply({frame[input] + begin, end - begin},
                                    {frame[result] + begin, end - begin});
                          });
                      },
                      input.buffer});
        return functions::record(builder, input,
                                 {result, [=, slope = slope_, &builder](const Value& gradient) {
                                      return slope(builder, input, gradient);
                                  }});
    }

private:
    Apply apply_;
    Slope slope_;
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
    // Its true slope is zero, which would hide a quantised model from every gradient attack.
    table["Round"] = std::make_shared<Pointwise>(
        kernels::roundToEven, [](Builder&, const Value&, const Value& gradient) { return gradient; });
}

} // namespace jostle
