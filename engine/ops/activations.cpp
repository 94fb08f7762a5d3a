#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/array_steps.h"
#include "runtime/layer_steps.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

using steps::Eltwise;
using Kind = Eltwise::Kind;
using Chain = std::vector<Eltwise>;
using ChainMaker = Chain (*)(const Node&);

template <Kind Only>
Chain plain(const Node&) {
    return {{Only}};
}

Chain clip(const Node& node) {
    const float high = std::clamp(node.real("max", FLT_MAX), -FLT_MAX, FLT_MAX);
    return {{Kind::Clip, std::clamp(node.real("min", -FLT_MAX), -FLT_MAX, high), high}};
}

const std::map<std::string, ChainMaker, std::less<>>& chains() {
    static const std::map<std::string, ChainMaker, std::less<>> table = {
        {"Abs", plain<Kind::Abs>},
        {"Clip", clip},
        {"Elu", [](const Node& node) { return Chain{{Kind::Elu, node.real("alpha", 1)}}; }},
        {"Exp", plain<Kind::Exp>},
        {"Gelu",
         [](const Node& node) {
             return Chain{{node.text("approximate") == "tanh" ? Kind::GeluByTanh : Kind::Gelu}};
         }},
        {"HardSigmoid",
         [](const Node& node) {
             return Chain{{Kind::Linear, node.real("alpha", 0.2F), node.real("beta", 0.5F)},
                          {Kind::Clip, 0, 1}};
         }},
        {"HardSwish", plain<Kind::HardSwish>},
        {"LeakyRelu", [](const Node& node) { return Chain{{Kind::LeakyRelu, node.real("alpha", 0.01F)}}; }},
        {"Log", plain<Kind::Log>},
        {"Neg", [](const Node&) { return Chain{{Kind::Linear, -1}}; }},
        {"Relu", plain<Kind::LeakyRelu>},
        {"Selu",
         [](const Node& node) {
             return Chain{{Kind::Elu, node.real("alpha", 1.67326319F)},
                          {Kind::Linear, node.real("gamma", 1.05070102F)}};
         }},
        {"Sigmoid", plain<Kind::Sigmoid>},
        {"Softplus", plain<Kind::Softplus>},
        {"Sqrt", plain<Kind::Sqrt>},
        {"Swish", [](const Node& node) { return Chain{{Kind::Swish, node.real("alpha", 1)}}; }},
        {"Tanh", plain<Kind::Tanh>},
    };
    return table;
}

class Activation final : public Op {
public:
    explicit Activation(ChainMaker chain) : Op(1, 1), chain_(chain) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        validateAttributes(node);
        return inputs[0].shape;
    }

    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Value value = lowering.inputs[0];
        for (const Eltwise& function : chain_(lowering.node))
            value = functions::activate(lowering.builder, function, value);
        return value;
    }

private:
    /// Making the chain reads every attribute, which refuses one of the wrong type.
    void validateAttributes(const Node& node) const { chain_(node); }

    ChainMaker chain_;
};

Value rootGradient(Builder& builder, const Value& root, const Value& gradient) {
    using kernels::Binary;
    const Value isZero = steps::binary(builder, Binary::Equal, root, builder.scalar(0));
    const Value lift =
        steps::binary(builder, Binary::Multiply, isZero, builder.scalar(std::sqrt(functions::besideZero)));
    const Value lifted = steps::binary(builder, Binary::Add, root, lift);
    const Value slope = steps::binary(builder, Binary::Divide, builder.scalar(0.5F), lifted);
    return steps::binary(builder, Binary::Multiply, gradient, slope);
}

} // namespace

std::optional<Eltwise> functions::activationOf(const Node& node) {
    const auto found = chains().find(node.op);
    const Chain chain = found == chains().end() ? Chain() : found->second(node);
    return chain.size() == 1 ? std::optional(chain[0]) : std::nullopt;
}

std::function<Value(const Value&)> functions::clampGradient(Builder& builder, const Eltwise& clamp,
                                                            const Value& result) {
    // A bit for each value is all that the backward pass needs, so the result's memory can be reused.
    const BufferId mask =
        steps::storeMask(builder, result, clamp.alpha, clamp.kind == Kind::Clip ? clamp.beta : FLT_MAX);
    return [mask, &builder](const Value& gradient) { return steps::applyMask(builder, gradient, mask); };
}

Value functions::record(Builder& builder, const Value& input, const steps::Differentiable& step) {
    builder.onBackward(step.result, [=, &builder](const Value& gradient) {
        builder.addGradient(input, step.inputGradient(gradient));
    });
    return step.result;
}

Value functions::activate(Builder& builder, const Eltwise& function, const Value& input) {
    if (function.kind == Kind::Swish)
        return record(builder, input, steps::swish(builder, function.alpha, input));
    steps::Differentiable step = steps::eltwise(builder, function, input);
    if (steps::clampOf(function) && builder.needsGradient(input))
        step.inputGradient = clampGradient(builder, function, step.result);
    if (function.kind == Kind::Sqrt)
        step.inputGradient = [root = step.result, &builder](const Value& gradient) {
            return rootGradient(builder, root, gradient);
        };
    return record(builder, input, step);
}

void addActivationOps(OpTable& table) {
    for (const auto& [name, chain] : chains())
        table[name] = std::make_shared<Activation>(chain);
}

} // namespace jostle
