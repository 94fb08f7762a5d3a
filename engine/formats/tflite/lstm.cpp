#include "formats/tflite/operators.h"

// TFLite's LSTM clips its cell state, which the graph's and ONNX's can't. It is written out step by step.
namespace jostle::tflite {
namespace {

/// The places of the op's inputs. Each of the first three has one for the input gate, the forget gate, the
/// candidate and the output gate.
enum LstmInput : size_t {
    InputKernels = 1,
    StateKernels = 5,
    GateBiases = 12,
    HiddenState = 18,
    CellState = 19
};

constexpr size_t lstmGates = 4;

void requirePlainLstm(const OperatorCall& call, const schema::SequenceLstmOptionsT& options) {
    const auto isRead = [](size_t place) {
        return place < StateKernels + lstmGates || (place >= GateBiases && place < GateBiases + lstmGates) ||
               place == HiddenState || place == CellState;
    };
    for (size_t place = 0; place < call.inputs.size(); ++place)
        if (isRead(place) == call.inputs[place].empty())
            refuse("Peepholes, coupled gates, a projection and layer norm are not supported.");
    if (options.activation != schema::Activation::TANH || options.has_diagonal_kernels)
        refuse("Only tanh and whole kernels are supported.");
    const Shape tensors = integersIn(call.op.inputs());
    if (!holdsFloats(call.file.tensor(tensors.at(0))))
        refuse("It computes in whole numbers, which is not supported.");
    if (!call.file.tensor(tensors.at(HiddenState)).is_variable() ||
        !call.file.tensor(tensors.at(CellState)).is_variable())
        refuse("Its two states must be variables.");
}

std::string gatesJoined(OperatorCall& call, size_t first) {
    std::vector<std::string> parts(lstmGates);
    for (size_t gate = 0; gate < lstmGates; ++gate)
        parts[gate] = call.input(first + gate);
    return call.emit.op("Concat", parts, {{"axis", int64_t{0}}});
}

} // namespace

std::vector<std::string> sequenceLstm(OperatorCall& call) {
    const auto options = call.options<schema::SequenceLstmOptions>();
    requirePlainLstm(call, options);
    formats::Emitter& emit = call.emit;
    const std::string sequence = options.time_major ? emit.transpose(call.input(), {1, 0, 2}) : call.input();
    const Shape shape = emit.shape(sequence);
    if (shape.size() != 3)
        refuse("It needs a batch of sequences.");
    const std::string inputKernel = emit.transpose(gatesJoined(call, InputKernels), {1, 0});
    const std::string stateKernel = emit.transpose(gatesJoined(call, StateKernels), {1, 0});
    const std::string fromInput =
        emit.op("Add", {emit.op("MatMul", {sequence, inputKernel}), gatesJoined(call, GateBiases)});
    const int64_t units = emit.shape(stateKernel).at(0);

    std::string hidden = emit.reshape(call.input(HiddenState), {shape[0], 1, units});
    std::string cell = emit.reshape(call.input(CellState), {shape[0], 1, units});
    std::vector<std::string> states;
    for (int64_t step = 0; step < shape[1]; ++step) {
        const std::string sums = emit.op(
            "Add", {emit.slice(fromInput, 1, step, step + 1), emit.op("MatMul", {hidden, stateKernel})});
        const auto gate = [&](const char* activation, int64_t place) {
            return emit.op(activation, {emit.slice(sums, 2, place * units, (place + 1) * units)});
        };
        const std::string kept = emit.op("Mul", {gate("Sigmoid", 1), cell});
        cell = emit.op("Add", {kept, emit.op("Mul", {gate("Sigmoid", 0), gate("Tanh", 2)})});
        if (options.cell_clip > 0)
            cell = emit.op("Clip", {cell}, {{"min", -options.cell_clip}, {"max", options.cell_clip}});
        hidden = emit.op("Mul", {gate("Sigmoid", 3), emit.op("Tanh", {cell})});
        states.push_back(hidden);
    }
    const std::string all = emit.op("Concat", states, {{"axis", int64_t{1}}});
    return {options.time_major ? emit.transpose(all, {1, 0, 2}) : all, emit.reshape(hidden, {-1, units}),
            emit.reshape(cell, {-1, units})};
}

} // namespace jostle::tflite
