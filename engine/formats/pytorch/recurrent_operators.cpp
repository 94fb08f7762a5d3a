#include "formats/pytorch/operators.h"

// LSTM and GRU, as one of ONNX's nodes for each layer and direction.
namespace jostle::pytorch {
namespace {

/// Puts the gates of a kernel or a bias into ONNX's order, behind an axis for the direction.
std::string withOnnxGates(Call& call, const std::string& tensor) {
    formats::Emitter& emit = call.emit;
    const Shape order = call.op == "lstm" ? Shape{0, 3, 1, 2} : Shape{1, 0, 2};
    const int64_t units = emit.shape(tensor).at(0) / std::ssize(order);
    Values gates;
    for (const int64_t gate : order)
        gates.push_back(emit.slice(tensor, 0, gate * units, (gate + 1) * units));
    return emit.op("Unsqueeze", {emit.op("Concat", gates, {{"axis", int64_t{0}}}), emit.integers({0})});
}

/// Runs the `index`th direction, counted through all layers. Both `sequence` and the result have the batch
/// first.
std::string runDirection(Call& call, const std::string& sequence, int64_t index, bool isReversed) {
    formats::Emitter& emit = call.emit;
    const bool isLstm = call.op == "lstm";
    const Values parameters = call.tensors("params");
    const size_t count = call.flag("has_biases") ? 4 : 2;
    const auto own = [&](size_t part) {
        return withOnnxGates(call, parameters.at(static_cast<size_t>(index) * count + part));
    };
    Values inputs{sequence, own(0), own(1), "", ""};
    if (count == 4)
        inputs[3] = emit.op("Concat", {own(2), own(3)}, {{"axis", int64_t{1}}});
    for (const std::string& state : isLstm ? call.tensors("hx") : Values{call.tensor("hx")})
        inputs.push_back(emit.transpose(emit.slice(state, 0, index, index + 1), {1, 0, 2}));
    formats::Attributes attributes{{"layout", int64_t{1}}, {"direction", isReversed ? "reverse" : "forward"}};
    if (!isLstm)
        attributes["linear_before_reset"] = int64_t{1};
    return emit.reshape(emit.op(isLstm ? "LSTM" : "GRU", inputs, attributes), {0, 0, -1});
}

/// Returns the last layer's sequence and each direction's last state. An LSTM's last cell is not computed.
Values emitRecurrent(Call& call) {
    formats::Emitter& emit = call.emit;
    call.requireInference("train");
    const int64_t layers = call.integer("num_layers", 1);
    const int64_t directions = call.flag("bidirectional") ? 2 : 1;
    if (std::ssize(call.tensors("params")) != layers * directions * (call.flag("has_biases") ? 4 : 2))
        refuse("Projections are not supported.");
    const auto batchFirst = [&](const std::string& value) {
        return call.flag("batch_first") ? value : emit.transpose(value, {1, 0, 2});
    };
    const float dropout = call.real("dropout", 0);
    std::string sequence = batchFirst(call.self());
    Values lastStates;
    for (int64_t layer = 0; layer < layers; ++layer) {
        if (layer > 0)
            sequence = emit.dropout(sequence, dropout);
        Values halves{runDirection(call, sequence, layer * directions, false)};
        lastStates.push_back(emit.slice(halves.back(), 1, -1, INT32_MAX));
        if (directions == 2) {
            halves.push_back(runDirection(call, sequence, layer * directions + 1, true));
            lastStates.push_back(emit.slice(halves.back(), 1, 0, 1));
        }
        sequence = emit.op("Concat", halves, {{"axis", int64_t{2}}});
    }
    return {batchFirst(sequence),
            emit.transpose(emit.op("Concat", lastStates, {{"axis", int64_t{1}}}), {1, 0, 2})};
}

} // namespace

void addRecurrentOperators(Operators& table) {
    addOperator(table, "lstm gru", {emitRecurrent});
}

} // namespace jostle::pytorch
