#include "core/error.h"
#include "formats/onnx/importer.h"
#include "io/text.h"

#include <algorithm>
#include <span>

// ONNX's RNN, GRU and LSTM become one of the graph's ops for each direction, with the batch first.
namespace jostle::onnxformat {
namespace {

/// The places of a recurrent node's inputs.
enum RecurrentInput : size_t {
    Sequence,
    Kernel,
    RecurrentKernel,
    Bias,
    Lengths,
    InitialState,
    InitialCell,
    Peepholes
};

std::vector<std::string> directionsOf(const SourceNode& node) {
    const std::string direction = node.text("direction", "forward");
    if (direction == "bidirectional")
        return {"forward", "reverse"};
    if (direction != "forward" && direction != "reverse")
        refuse("The direction \"{}\" is unknown.", direction);
    return {direction};
}

/// The names of one direction's activations, with spaces between them.
std::string activationsOfDirection(const SourceNode& node, size_t direction, size_t directions) {
    static const std::map<std::string, std::string> usual = {
        {"RNN", "Tanh"}, {"GRU", "Sigmoid Tanh"}, {"LSTM", "Sigmoid Tanh Tanh"}};
    const std::vector<std::string> stated = node.texts("activations");
    if (stated.empty())
        return usual.at(node.op);
    const size_t count = jostle::split(usual.at(node.op), ' ').size();
    if (stated.size() < count * directions)
        refuse("It needs {} for each direction.", counted(count, "activation"));
    const auto own = std::span(stated).subspan(direction * count, count);
    return join({own.begin(), own.end()}, " ");
}

/// Of the supported activations, a hard sigmoid and an affine function take the next alpha and beta.
float hardSigmoidSlopeOf(const SourceNode& node) {
    const std::vector<float> alphas = node.reals("activation_alpha");
    const std::vector<float> betas = node.reals("activation_beta");
    std::optional<float> slope;
    size_t next = 0;
    for (const std::string& name : node.texts("activations")) {
        if (name != "HardSigmoid" && name != "Affine")
            continue;
        const float alpha = next < alphas.size() ? alphas[next] : 0.2F;
        const float beta = next < betas.size() ? betas[next] : 0.5F;
        ++next;
        if (name == "Affine" && (alpha != 1 || beta != 0))
            refuse("Its affine activations must state an alpha of 1 and a beta of 0.");
        if (name == "HardSigmoid" && (alpha != slope.value_or(alpha) || beta != 0.5F))
            refuse("Its hard sigmoids must share one alpha, and have a beta of 0.5.");
        if (name == "HardSigmoid")
            slope = alpha;
    }
    return slope.value_or(0);
}

bool isZeroOrMissing(Importer& in, const SourceNode& node, size_t index) {
    if (!node.hasInput(index))
        return true;
    return !in.varies(node.input(index)) && std::ranges::all_of(in.constant(node.input(index)).values,
                                                                [](double value) { return value == 0; });
}

/// The inputs of the graph's op for one direction.
std::vector<std::string> inputsOfDirection(Importer& in, const SourceNode& node, const std::string& sequence,
                                           int64_t direction, int64_t directions) {
    const auto ownPart = [&](size_t index, size_t axis) {
        const std::string whole = in.operand(node.input(index));
        const Shape shape = in.shapeOf(whole);
        if (shape.size() != (index == Bias ? 2 : 3) || shape[axis] != directions)
            refuse("Its input {} doesn't fit {}.", index + 1, counted(directions, "direction"));
        return in.emitSlice(whole, static_cast<int64_t>(axis), direction, 1);
    };

    std::vector inputs{sequence, ownPart(Kernel, 0), ownPart(RecurrentKernel, 0)};
    if (node.hasInput(Bias))
        inputs.push_back(ownPart(Bias, 0));

    const Shape stateShape{in.shapeOf(sequence)[0], in.shapeOf(inputs[2])[2]};
    const auto state = [&](size_t index) {
        if (!node.hasInput(Bias))
            refuse("An initial state other than zero is supported only together with a bias.");
        if (!node.hasInput(index))
            return in.emitWeight(node.output + " (state)", Tensor::filled(stateShape, 0));
        return in.emitReshape(ownPart(index, node.integer("layout") != 0 ? 1 : 0), stateShape);
    };
    const bool hasCell = !isZeroOrMissing(in, node, InitialCell);
    if (hasCell || !isZeroOrMissing(in, node, InitialState))
        inputs.push_back(state(InitialState));
    if (hasCell)
        inputs.push_back(state(InitialCell));
    return inputs;
}

std::string recurrent(Importer& in, const SourceNode& node) {
    const bool batchFirst = node.integer("layout") != 0;
    std::string sequence = in.operand(node.input(Sequence));
    if (in.shapeOf(sequence).size() != 3)
        refuse("It needs a batch of sequences, not {}.", describe(in.shapeOf(sequence)));
    if (!batchFirst)
        sequence = in.emitTranspose(sequence, {1, 0, 2});
    const int64_t length = in.shapeOf(sequence)[1];
    if (!isZeroOrMissing(in, node, Peepholes) || node.integer("input_forget") != 0)
        refuse("Peepholes and coupled gates are not supported.");
    if (node.hasInput(Lengths))
        for (const int64_t stated : in.constant(node.input(Lengths)).integers())
            if (stated != length)
                refuse("Sequences that end before their last step are not supported.");

    // Each of these has the batch first, and a part for each direction.
    std::vector<std::string> states;
    std::vector<std::string> lastStates;
    std::vector<std::string> lastCells;
    const std::vector<std::string> directions = directionsOf(node);
    for (size_t index = 0; index < directions.size(); ++index) {
        Node own{node.op,
                 inputsOfDirection(in, node, sequence, static_cast<int64_t>(index), std::ssize(directions)),
                 {},
                 {{"direction", directions[index]},
                  {"activations", activationsOfDirection(node, index, directions.size())},
                  {"alpha", hardSigmoidSlopeOf(node)},
                  {"linear_before_reset", node.integer("linear_before_reset")}}};
        const std::string all = in.emit(own);
        const Shape shape = in.shapeOf(all);
        states.push_back(in.emitReshape(all, {shape[0], length, 1, shape[2]}));
        lastStates.push_back(in.emitSlice(all, 1, directions[index] == "reverse" ? 0 : length - 1, 1));
        if (node.op == "LSTM" && node.hasOutput(2)) {
            own.attributes["last_cell"] = int64_t{1};
            lastCells.push_back(in.emit(own));
        }
    }
    const auto joined = [&](const std::vector<std::string>& parts, int64_t axis, const Shape& stepsFirst) {
        const std::string whole =
            parts.size() == 1 ? parts[0] : in.emit({"Concat", parts, {}, {{"axis", axis}}});
        return batchFirst ? whole : in.emitTranspose(whole, stepsFirst);
    };
    if (node.hasOutput(1))
        in.define(node.outputs[1], joined(lastStates, 1, {1, 0, 2}));
    if (!lastCells.empty())
        in.define(node.outputs[2], joined(lastCells, 1, {1, 0, 2}));
    return joined(states, 2, {1, 2, 0, 3});
}

} // namespace

void addRecurrent(Translations& ops) {
    ops.insert({{"RNN", recurrent}, {"GRU", recurrent}, {"LSTM", recurrent}});
}

} // namespace jostle::onnxformat
