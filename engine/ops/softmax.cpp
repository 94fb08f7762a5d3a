#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"

namespace jostle {
namespace {

using kernels::Binary;
using Kind = steps::Eltwise::Kind;

class Softmax final : public Op {
public:
    enum class Output { Probabilities, Logarithms };

    explicit Softmax(Output output) : Op(1, 1), logarithmic_(output == Output::Logarithms) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        validateAxis(node.integer("axis"), inputs[0].shape.size());
        return inputs[0].shape;
    }

    bool keepsSamplesApart(const Node& node, const Operands&) const override {
        return node.integer("axis") != 0;
    }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        Shape reduced = input.shape;
        reduced[resolveAxis(lowering.node.integer("axis"), reduced.size())] = 1;

        const Value shifted = steps::binary(builder, Binary::Subtract, input,
                                            steps::reduceTo(builder, Binary::Maximum, input, reduced));
        const Value powers = steps::eltwise(builder, {Kind::Exp}, shifted).result;
        const Value total = steps::reduceTo(builder, Binary::Add, powers, reduced);
        const Value shares = steps::binary(builder, Binary::Divide, powers, total);
        Value result = logarithmic_ ? steps::binary(builder, Binary::Subtract, shifted,
                                                    steps::eltwise(builder, {Kind::Log}, total).result)
                                    : shares;

        builder.onBackward(result, [=, &builder, logarithmic = logarithmic_](const Value& gradient) {
            const Value weighted =
                logarithmic ? gradient : steps::binary(builder, Binary::Multiply, gradient, shares);
            const Value common = steps::binary(builder, Binary::Multiply, shares,
                                               steps::reduceTo(builder, Binary::Add, weighted, reduced));
            builder.addGradient(input, steps::binary(builder, Binary::Subtract, weighted, common));
        });
        return result;
    }

private:
    bool logarithmic_;
};

} // namespace

void addSoftmaxOps(OpTable& table) {
    table["Softmax"] = std::make_shared<Softmax>(Softmax::Output::Probabilities);
    table["LogSoftmax"] = std::make_shared<Softmax>(Softmax::Output::Logarithms);
}

} // namespace jostle
