#include "core/error.h"
#include "ops/compile.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/batch_norm_steps.h"

#include <algorithm>

namespace jostle {
namespace {

using kernels::Binary;

class BatchNormalization final : public Op {
public:
    BatchNormalization() : Op(5, 5) {}

    Shape shape(const Node&, const Operands& inputs) const override {
        const Shape& input = inputs[0].shape;
        for (size_t i = 1; i < inputs.size(); ++i)
            if (input.size() < 2 || inputs[i].varies || inputs[i].shape != Shape{input[1]})
                refuse("Its parameters need one stored value for each channel.");
        return input;
    }

    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    /// The inputs are the data, the gain, the bias, the mean and the variance.
    Role roleOfInput(size_t position, bool) const override {
        if (position == 1)
            return Role::Scale;
        if (position == 2)
            return Role::Bias;
        return Role::Statistic;
    }

    std::optional<RunningStatistics> runningStatistics(const Node& node) const override {
        return RunningStatistics{.mean = node.inputs[3],
                                 .variance = node.inputs[4],
                                 .momentum = std::clamp(node.real("momentum", 0.9F), 0.0F, 1.0F)};
    }

    bool isChannelAffine(const Operands&, size_t channelAxis) const override { return channelAxis == 1; }

    ChannelAffine channelAffine(Builder& builder, const Node& node,
                                const std::vector<Value>& constants) const override {
        using functions::binary;
        const Value& gain = constants[0];
        const Value& bias = constants[1];
        const Value& mean = constants[2];
        const Value variance =
            binary(builder, Binary::Add, constants[3], builder.scalar(node.real("epsilon", 1e-5F)));
        const Value deviation = functions::activate(builder, {steps::Eltwise::Kind::Sqrt}, variance);
        const Value scale = binary(builder, Binary::Divide, gain, deviation);
        const Value scaledMean = binary(builder, Binary::Multiply, mean, scale);
        return {.scale = scale, .shift = binary(builder, Binary::Subtract, bias, scaledMean)};
    }

    Value lower(const Lowering& lowering) const override {
        if (lowering.training)
            return byBatch(lowering);
        Builder& builder = lowering.builder;
        const auto [scale, shift] =
            channelAffine(builder, lowering.node, {lowering.inputs.begin() + 1, lowering.inputs.end()});
        Shape perChannel(lowering.shape.size(), 1);
        perChannel[1] = lowering.shape[1];
        const Value scaled =
            functions::binary(builder, Binary::Multiply, lowering.inputs[0], scale->withUnitAxes(perChannel));
        return functions::binary(builder, Binary::Add, scaled, shift->withUnitAxes(perChannel));
    }

private:
    static Value byBatch(const Lowering& lowering) {
        Builder& builder = lowering.builder;
        const Value input = functions::channelsLast(builder, lowering.inputs[0]);
        const Value& gain = lowering.inputs[1];
        const Value& bias = lowering.inputs[2];
        const steps::BatchNorm norm = steps::normaliseBatch(
            builder, input, gain, bias, builder.feed(filledShare, {}), lowering.node.real("epsilon", 1e-5F));
        builder.tap(lowering.node.output, norm.statistics);
        builder.onBackward(norm.result, [=, &builder](const Value& gradient) {
            const steps::BatchNormGradients gradients = norm.gradients(gradient);
            builder.addGradient(input, gradients.input);
            builder.addGradient(gain, gradients.gain);
            builder.addGradient(bias, gradients.bias);
        });
        return norm.result;
    }
};

class Lrn final : public Op {
public:
    Lrn() : Op(1, 1) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        if (inputs[0].shape.size() < 3 || inputs[0].shape.size() > 5)
            refuse("It needs a batch, channels and one to three more axes.");
        if (node.integer("size") < 1 || node.integer("size") % 2 == 0)
            refuse("Only odd sizes are supported.");
        return inputs[0].shape;
    }

    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        const Node& node = lowering.node;
        const Value input = functions::channelsLast(lowering.builder, lowering.inputs[0]);
        const steps::ResponseNorm norm{node.integer("size"), node.real("alpha", 1e-4F),
                                       node.real("beta", 0.75F), node.real("bias", 1)};
        return functions::record(lowering.builder, input,
                                 steps::normaliseResponse(lowering.builder, norm, input));
    }
};

} // namespace

void addNormalisationOps(OpTable& table) {
    table["BatchNormalization"] = std::make_shared<BatchNormalization>();
    table["LRN"] = std::make_shared<Lrn>();
}

} // namespace jostle
