#include "formats/keras/sequence_layers.h"

#include "formats/consumption.h"

#include <algorithm>
#include <cmath>

namespace jostle::keras {
namespace {

/// Adds the activation that the setting `key` names to a recurrent node, under ONNX's name.
void addCellActivation(Call& call, const std::string& key, onnxformat::SourceNode& node) {
    static const std::map<std::string, std::string> names = {{"linear", "Affine"},
                                                             {"tanh", "Tanh"},
                                                             {"relu", "Relu"},
                                                             {"sigmoid", "Sigmoid"},
                                                             {"hard_sigmoid", "HardSigmoid"},
                                                             {"hardSigmoid", "HardSigmoid"}};
    const Json& stated = call.config[key];
    if (!stated.is_string() || !names.contains(stated))
        refuse("Its {} {} is not supported.", key, stated.dump());
    node.textLists["activations"].push_back(names.at(stated));
    if (names.at(stated) == "HardSigmoid") {
        node.realLists["activation_alpha"].push_back(call.versionThree ? 1.0F / 6 : 0.2F);
        node.realLists["activation_beta"].push_back(0.5F);
    } else if (names.at(stated) == "Affine") {
        node.realLists["activation_alpha"].push_back(1);
        node.realLists["activation_beta"].push_back(0);
    }
}

/// Keras stores an LSTM's gates as input, forget, cell and output. ONNX wants input, output, forget and cell.
std::string withGatesReordered(Call& call, const std::string& value) {
    if (call.type != "LSTM")
        return value;
    const int64_t units = call.emit.shape(value).at(0) / 4;
    Shape rows;
    for (const int64_t gate : {0, 3, 1, 2})
        for (int64_t unit = 0; unit < units; ++unit)
            rows.push_back(gate * units + unit);
    if (std::ssize(rows) != call.emit.shape(value)[0])
        refuse("Its weights don't hold four gates.");
    return call.emit.op("Gather", {value, call.emit.integers(rows)});
}

std::string reversedInTime(Call& call, const std::string& sequence) {
    return call.emit.slice(sequence, 1, -1, INT32_MIN, -1);
}

/// Emits the layer that a wrapper describes in `layer`. The names of its weights start with `prefix`.
std::string emitWrapped(Call& call, const Json& layer, const std::string& prefix, const std::string& input) {
    const std::string type = formats::textOf(layer, "class_name");
    if (!isSupportedLayer(type))
        refuse("It wraps a {}, which is not supported.", type);
    const Json& config = layer.at("config");
    Call inner{call.emit,
               call.last,
               type,
               formats::TrackedJson(config),
               {input},
               call.versionThree,
               call.warnings,
               [&](const std::string& part) { return call.weight(prefix + part); },
               call.staysInInference};
    std::string output = emitLayer(inner);
    call.isSkippedInTraining = call.isSkippedInTraining || inner.isSkippedInTraining;
    return output;
}

/// Returns the first of the axes that attention runs over. They must be those just ahead of the features.
int64_t firstAttentionAxis(Call& call) {
    const int64_t rank = std::ssize(call.emit.shape(call.input()));
    const Json& stated = call.config["attention_axes"];
    int64_t first = 1;
    if (!stated.is_null())
        first = rank - 1 - std::ssize(stated);
    bool fits = first >= 1 && first < rank - 1;
    for (int64_t expected = first; const Json& axis : stated) {
        fits = fits && axis == expected;
        ++expected;
    }
    if (!fits)
        refuse("Only attention over the last axes ahead of the features is supported.");
    return first;
}

/// Hides each key from the queries ahead of it, in scores of batch × heads × queries × keys.
std::string withoutLaterKeys(formats::Emitter& emit, const std::string& scores) {
    const Shape shape = emit.shape(scores);
    const std::string isLater =
        emit.op("Less", {emit.reshape(emit.range(0, shape[2]), {-1, 1}), emit.range(0, shape[3])});
    return emit.op("Where", {isLater, emit.scalar(-HUGE_VAL), scores});
}

} // namespace

std::string recurrentLayer(Call& call) {
    for (const char* setting : {"return_state", "stateful", "time_major"})
        if (call.config.valueOr(setting, false))
            refuse("Its setting \"{}\" is not supported.", setting);
    for (const char* rate : {"dropout", "recurrent_dropout"})
        call.isSkippedInTraining = call.config.valueOr(rate, 0.0) > 0 || call.isSkippedInTraining;

    formats::Emitter& emit = call.emit;
    onnxformat::SourceNode node;
    node.op = call.type == "SimpleRNN" ? "RNN" : call.type;
    node.inputs = {call.input()};
    for (const char* part : {"kernel", "recurrent_kernel"}) {
        const std::string byGate = withGatesReordered(call, emit.transpose(call.weight(part), {1, 0}));
        node.inputs.push_back(emit.op("Unsqueeze", {byGate, emit.integers({0})}));
    }
    const bool resetsAfter = call.type == "GRU" && call.config.valueOr("reset_after", false);
    if (call.config.valueOr("use_bias", true)) {
        // Only a GRU that resets after its product has a second bias, for the state.
        const std::string bias = emit.reshape(withGatesReordered(call, call.weight("bias")), {1, -1});
        const Shape pads{0, 0, 0, resetsAfter ? 0 : emit.shape(bias)[1]};
        node.inputs.push_back(emit.op("Pad", {bias, emit.integers(pads)}));
    }
    if (call.type != "SimpleRNN")
        addCellActivation(call, "recurrent_activation", node);
    addCellActivation(call, "activation", node);
    if (call.type == "LSTM")
        addCellActivation(call, "activation", node);
    const bool backwards = call.config.valueOr("go_backwards", false);
    node.attributes = {{"layout", int64_t{1}}, {"direction", backwards ? "reverse" : "forward"}};
    if (resetsAfter)
        node.attributes["linear_before_reset"] = int64_t{1};

    // ONNX keeps each state at the place of its input, and Keras in the order in which they are computed.
    const std::string states = emit.op("Squeeze", {emit.op(std::move(node)), emit.integers({2})});
    if (call.config.valueOr("return_sequences", false))
        return backwards ? reversedInTime(call, states) : states;
    return emit.op("Gather", {states, emit.constant({{}, {backwards ? 0.0 : -1.0}, true})},
                   {{"axis", int64_t{1}}});
}

std::string bidirectionalLayer(Call& call) {
    const Json& forwardLayer = call.config.at("layer");
    Json backwardLayer = call.config["backward_layer"];
    if (backwardLayer.is_null()) {
        backwardLayer = forwardLayer;
        Json& config = backwardLayer.at("config");
        config["go_backwards"] = !formats::valueOr(config, "go_backwards", false);
    }
    const std::string forward = emitWrapped(call, forwardLayer, "forward/", call.input());
    std::string backward = emitWrapped(call, backwardLayer, "backward/", call.input());
    if (call.emit.shape(backward).size() == 3)
        backward = reversedInTime(call, backward);

    const std::string mode = call.config.text("merge_mode", "None");
    if (mode == "concat")
        return call.emit.op("Concat", {forward, backward}, {{"axis", int64_t{-1}}});
    static const std::map<std::string, std::string> ops = {{"sum", "Add"}, {"mul", "Mul"}, {"ave", "Mean"}};
    if (!ops.contains(mode))
        refuse("The merge_mode {} is not supported.", mode);
    return call.emit.op(ops.at(mode), {forward, backward});
}

std::string timeDistributedLayer(Call& call) {
    // The steps are laid along the batch for the wrapped layer.
    const Shape input = call.emit.shape(call.input());
    if (input.size() < 3)
        refuse("It needs a batch of sequences.");
    Shape steps(input.begin() + 1, input.end());
    steps[0] = -1;
    const std::string each =
        emitWrapped(call, call.config.at("layer"), "", call.emit.reshape(call.input(), steps));
    Shape output = call.emit.shape(each);
    output.at(0) = input[1];
    output.insert(output.begin(), input[0]);
    return call.emit.reshape(each, output);
}

std::string attentionLayer(Call& call) {
    formats::Emitter& emit = call.emit;
    const int64_t firstAxis = firstAttentionAxis(call);
    const bool isCausal = call.usesCausalMask();
    Shape shape = emit.shape(call.input());
    if (isCausal && shape.size() != 3)
        refuse("A causal mask is supported only on a sequence.");
    // The axes that attention runs over become the steps, and those ahead of them join the batch.
    const auto asSequence = [&](size_t index) {
        const Shape own = emit.shape(call.input(index));
        if (own.size() != shape.size() || !std::equal(own.begin(), own.begin() + firstAxis, shape.begin()))
            refuse("Its query, value and key differ in an axis that it doesn't run over.");
        return emit.reshape(call.input(index),
                            {elementCount({own.begin(), own.begin() + firstAxis}), -1, own.back()});
    };
    if (call.config.valueOr("use_gate", false))
        refuse("Its setting \"use_gate\" is not supported.");
    const bool hasBias = call.config.valueOr("use_bias", true);
    const auto product = [&](const char* equation, const std::string& first, const std::string& second) {
        return emit.op("Einsum", {first, second}, {{"equation", equation}});
    };
    const auto project = [&](const char* equation, const std::string& value, const std::string& part) {
        const std::string projected = product(equation, value, call.weight(part + "/kernel"));
        return hasBias ? emit.op("Add", {projected, call.weight(part + "/bias")}) : projected;
    };
    // The layer is called with the query, the value and, if that is not the value, the key. In the equations,
    // b is the batch, q and k are the steps of the query and the key, f the features, h the heads and d their
    // width.
    const std::string query = project("bqf,fhd->bqhd", asSequence(0), "query");
    const std::string key = project("bkf,fhd->bkhd", asSequence(call.inputs.size() > 2 ? 2 : 1), "key");
    const std::string value = project("bkf,fhd->bkhd", asSequence(1), "value");
    const std::string scaled = emit.op("Mul", {query, emit.scalar(1 / std::sqrt(emit.shape(query).back()))});
    const std::string scores = product("bqhd,bkhd->bhqk", scaled, key);
    std::string shares = emit.op("Softmax", {isCausal ? withoutLaterKeys(emit, scores) : scores});
    if (const double rate = call.config.valueOr("dropout", 0.0); !call.staysInInference)
        shares = emit.dropout(shares, rate);
    const std::string mixed = product("bhqk,bkhd->bqhd", shares, value);
    shape.back() = -1;
    return emit.reshape(project("bqhd,hdf->bqf", mixed, "attention_output"), shape);
}

} // namespace jostle::keras
