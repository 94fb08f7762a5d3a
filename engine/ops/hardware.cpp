#include "core/random.h"
#include "core/threads.h"
#include "io/digest.h"
#include "ops/families.h"
#include "ops/functions.h"

#include <algorithm>
#include <bit>

// What hardware does to activations. No reader makes these ops, and gradients pass straight through both.
namespace jostle {
namespace {

Value straightThrough(Builder& builder, const Value& input, const Value& result) {
    return functions::record(builder, input, {result, [](const Value& gradient) { return gradient; }});
}

struct EvenLevels {
    float low;
    float high;
    float step;

    /// These are the very operations that a saved model has, so that it rounds alike.
    void round(const float* values, std::span<float> out) const {
        using kernels::Binary;
        const auto apply = [&](Binary op, const float& operand) {
            kernels::binary(op, {out.data(), 1}, {&operand, 0}, out.data(), out.size());
        };
        kernels::binary(Binary::Maximum, {values, 1}, {&low, 0}, out.data(), out.size());
        apply(Binary::Minimum, high);
        apply(Binary::Subtract, low);
        apply(Binary::Divide, step);
        kernels::roundToEven(out, out);
        apply(Binary::Multiply, step);
        apply(Binary::Add, low);
    }
};

/// Clips to the attributes "min" and "max", and rounds to a whole number of "step"s above "min".
class RoundToLevels final : public Op {
public:
    RoundToLevels() : Op(1, 1) {}
    Shape shape(const Node&, const Operands& inputs) const override { return inputs[0].shape; }
    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value& input = lowering.inputs[0];
        const Value result = builder.derive(input.shape, input.strides, {input});
        const EvenLevels levels{lowering.node.real("min"), lowering.node.real("max"),
                                lowering.node.real("step")};
        const auto run = [=, count = input.count()](const Frame& frame) {
            splitRange(count, 1, [&](size_t begin, size_t end) {
                // A piece stays in the nearest cache through all its passes.
                constexpr size_t piece = 2048;
                for (size_t at = begin; at < end; at += piece)
                    levels.round(frame[input] + at, {frame[result] + at, std::min(piece, end - at)});
            });
        };
        builder.emit({"RoundToLevels", {input.buffer}, {result.buffer}, run, input.buffer});
        return straightThrough(builder, input, result);
    }
};

/// Adds normal noise of the attribute "deviation". The draws are keyed by the attribute "key" and by the
/// sample's own values in the second input, so they don't depend on batches, threads or ranks.
class AddNoise final : public Op {
public:
    AddNoise() : Op(2, 2) {}
    Shape shape(const Node&, const Operands& inputs) const override { return inputs[0].shape; }
    bool keepsSamplesApart(const Node&, const Operands&) const override { return true; }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value input = functions::relayout(builder, lowering.inputs[0], rowMajorStrides(lowering.shape));
        const Value& samples = lowering.inputs[1];
        const Value result = builder.derive(input.shape, input.strides, {input});
        const float deviation = lowering.node.real("deviation");
        const RandomKey key(std::bit_cast<uint64_t>(lowering.node.integer("key")));
        const auto rows = static_cast<size_t>(samples.shape[0]);
        const size_t sampleWidth = samples.count() / rows;
        const size_t width = input.count() / rows;
        const auto run = [=](const Frame& frame) {
            for (size_t row = 0; row < rows; ++row) {
                const std::span<const float> sample(frame[samples] + row * sampleWidth, sampleWidth);
                const std::span<float> noisy(frame[result] + row * width, width);
                key.with(Digest().add(sample).value()).fillNormal(noisy);
                kernels::addScaled({frame[input] + row * width, width}, deviation, noisy, noisy);
            }
        };
        builder.emit({"AddNoise", {input.buffer, samples.buffer}, {result.buffer}, run});
        return straightThrough(builder, input, result);
    }
};

} // namespace

void addHardwareOps(OpTable& table) {
    table["RoundToLevels"] = std::make_shared<RoundToLevels>();
    table["AddNoise"] = std::make_shared<AddNoise>();
}

} // namespace jostle
