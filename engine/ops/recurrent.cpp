#include "core/error.h"
#include "io/text.h"
#include "ops/families.h"
#include "ops/functions.h"
#include "runtime/recurrent_steps.h"

#include <algorithm>
#include <ranges>

namespace jostle {
namespace {

using steps::Recurrence;

/// One direction of ONNX's RNN, GRU or LSTM, with the batch first. Its inputs are the sequence, the two
/// kernels, and, unless they are zero, the bias and the initial states. Its result is the hidden state of
/// each step or, with `last_cell`, an LSTM's cell state after the last one. `activations` has spaces between
/// its names.
class Recurrent final : public LayerOp {
public:
    Recurrent(Recurrence::Cell cell, int64_t gates, size_t activations)
        : LayerOp(3, cell == Recurrence::Cell::Lstm ? 6 : 5), cell_(cell), gates_(gates),
          activations_(activations) {}

    Shape shape(const Node& node, const Operands& inputs) const override {
        const Shape& sequence = inputs[0].shape;
        if (sequence.size() != 3 || inputs[2].shape.size() != 3)
            refuse("It needs a batch of sequences, and a matrix for each kernel.");
        const int64_t units = inputs[2].shape[2];
        const int64_t width = gates_ * units;
        if (inputs[1].shape != Shape{1, width, sequence[2]} || inputs[2].shape != Shape{1, width, units} ||
            (inputs.size() > 3 && inputs[3].shape != Shape{1, 2 * width}))
            refuse("Its kernels and its bias don't fit {}.", counted(units, "unit"));
        if (inputs[1].varies || inputs[2].varies)
            refuse("Its kernels must be stored.");
        for (size_t position = 4; position < inputs.size(); ++position)
            if (inputs[position].shape != Shape{sequence[0], units})
                refuse("Its initial state needs one value for each sample and unit.");
        if (activationsOf(node).size() != activations_)
            refuse("It needs {}.", counted(activations_, "activation"));
        return {sequence[0], node.integer("last_cell") != 0 ? 1 : sequence[1], units};
    }

    bool keepsSamplesApart(const Node&, const Operands& inputs) const override {
        return inputs[0].varies && std::ranges::all_of(inputs | std::views::drop(4), &Operand::varies);
    }

    Role roleOfInput(size_t position, bool) const override {
        if (position == 1 || position == 2)
            return Role::Kernel;
        return position == 3 ? Role::Bias : Role::Other;
    }

    size_t filterAxis(size_t, size_t rank) const override { return rank - 2; }
    size_t channelAxis(size_t rank) const override { return rank - 1; }

    /// Each gate sums over the input and the state.
    int64_t fanIn(const Operands& inputs, size_t) const override {
        return inputs[1].shape[2] + inputs[2].shape[2];
    }

    int64_t multiplyAdds(const Operands& inputs, const Shape&) const override {
        return inputs[0].shape[0] * inputs[0].shape[1] * inputs[1].shape[1] * fanIn(inputs, 1);
    }

    bool takesEpilogue(const Operands&) const override { return false; }
    bool takesPadding() const override { return false; }
    bool makesFeatureMaps() const override { return false; }

    Value lower(const Lowering& lowering) const override {
        const Node& node = lowering.node;
        const auto operand = [&](size_t position) {
            return functions::rowMajor(lowering.builder, lowering.inputs[position]);
        };
        const Shape biasShape{1, 2 * lowering.inputs[1].shape[1]};
        const Value bias =
            lowering.inputs.size() > 3 ? operand(3) : lowering.builder.literal(Tensor::filled(biasShape, 0));
        steps::RecurrentOperands operands{operand(0), operand(1), operand(2), bias, {}, {}};
        if (lowering.inputs.size() > 4)
            operands.state = operand(4);
        if (lowering.inputs.size() > 5)
            operands.cell = operand(5);
        const Recurrence recurrence{.cell = cell_,
                                    .activations = activationsOf(node),
                                    .hardSigmoidSlope = node.real("alpha", 0.2F),
                                    .reversed = node.text("direction") == "reverse",
                                    .resetsAfterProduct = node.integer("linear_before_reset") != 0,
                                    .givesLastCell = node.integer("last_cell") != 0};
        return steps::recur(lowering.builder, recurrence, operands, lowering.shape);
    }

private:
    static std::vector<Recurrence::Activation> activationsOf(const Node& node) {
        using enum Recurrence::Activation;
        static const std::map<std::string, Recurrence::Activation> known = {{"Sigmoid", Sigmoid},
                                                                            {"HardSigmoid", HardSigmoid},
                                                                            {"Tanh", Tanh},
                                                                            {"Relu", Relu},
                                                                            {"Affine", Linear}};
        std::vector<Recurrence::Activation> activations;
        for (const std::string& name : split(node.text("activations"), ' ')) {
            if (!known.contains(name))
                refuse("The activation \"{}\" is not supported.", name);
            activations.push_back(known.at(name));
        }
        return activations;
    }

    Recurrence::Cell cell_;
    int64_t gates_;
    size_t activations_;
};

} // namespace

void addRecurrentOps(OpTable& table) {
    table["RNN"] = std::make_shared<Recurrent>(Recurrence::Cell::Simple, 1, 1);
    table["GRU"] = std::make_shared<Recurrent>(Recurrence::Cell::Gru, 3, 2);
    table["LSTM"] = std::make_shared<Recurrent>(Recurrence::Cell::Lstm, 4, 3);
}

} // namespace jostle
