#include "formats/tflite/interpreter.h"

#include "core/limits.h"
#include "formats/consumption.h"
#include "formats/tflite/operators.h"
#include "io/text.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <ranges>

namespace jostle::tflite {
namespace {

/// The ops that the outputs need, in their order. Refuses, all at once, those that aren't supported.
std::vector<const schema::Operator*> operatorsNeededBy(const FlatFile& file, const Shape& outputs) {
    std::vector<const schema::Operator*> all = tablesIn(file.graph().operators());
    if (all.size() > limits::graphNodes)
        refuse("It has more than {} ops.", limits::graphNodes);
    std::set<int64_t> needed(outputs.begin(), outputs.end());
    std::vector<const schema::Operator*> kept;
    std::set<std::string> unknown;
    for (const schema::Operator* op : std::views::reverse(all)) {
        if (std::ranges::none_of(integersIn(op->outputs()),
                                 [&](int64_t index) { return needed.contains(index); }))
            continue;
        std::ranges::copy(integersIn(op->inputs()), std::inserter(needed, needed.end()));
        kept.push_back(op);
        if (const std::string name = file.nameOfOp(*op);
            !isSupportedOperator(name) && (name != "WHILE" || !file.isMainGraph()))
            unknown.insert(name);
    }
    if (!unknown.empty())
        refuse(
            "It uses ops that Jostle doesn't support: {}. Open the Keras model or the SavedModel that it was "
            "converted from.",
            join({unknown.begin(), unknown.end()}));
    std::ranges::reverse(kept);
    return kept;
}

} // namespace

Interpreter::Interpreter(FlatFile file, Shape outputs, Emission& emission)
    : file_(std::move(file)), outputs_(std::move(outputs)), operators_(operatorsNeededBy(file_, outputs_)),
      emission_(emission), emit_(emission.emit) {}

std::vector<std::string> Interpreter::run(const std::vector<std::string>& inputs) {
    const Shape places = integersIn(file_.graph().inputs());
    if (places.size() != inputs.size())
        refuse("A part of it takes {}, and is given {}.", counted(places.size(), "input"), inputs.size());
    emission_.opsRun += operators_.size() + inputs.size() + outputs_.size();
    if (emission_.opsRun > 4 * limits::graphNodes)
        refuse("It repeats without end.");
    for (size_t index = 0; index < inputs.size(); ++index)
        values_[places[index]] = inputs[index];
    for (const schema::Operator* op : operators_)
        runOperator(*op);
    std::vector<std::string> results(outputs_.size());
    std::ranges::transform(outputs_, results.begin(), [&](int64_t tensor) { return valueOf(tensor); });
    return results;
}

const std::string& Interpreter::valueOf(int64_t tensor) {
    if (!values_.contains(tensor)) {
        onnxformat::Stored stored = file_.read(tensor);
        const auto* weight = std::get_if<TensorPtr>(&stored);
        values_[tensor] = weight != nullptr ? emit_.weight(file_.nameOfTensor(tensor), *weight)
                                            : emit_.constant(std::get<formats::Constant>(std::move(stored)));
    }
    return values_.at(tensor);
}

/// The zeros that a recurrent layer starts from are stored like weights, but are none.
std::string Interpreter::startOfLoop(int64_t tensor) {
    const std::string& value = valueOf(tensor);
    if (!file_.isStored(tensor))
        return value;
    const formats::Constant& stored = emit_.fixed(value);
    return std::ranges::count(stored.values, 0) == std::ssize(stored.values) ? emit_.constant(stored) : value;
}

std::vector<std::string> Interpreter::runLoop(const schema::Operator& op) {
    const auto* options = op.options_as<schema::WhileOptions>();
    if (options == nullptr || options->condition() == 0 || options->body() == 0)
        refuse("It needs a condition and a body.");
    const auto interpreterOf = [&](int64_t index) {
        const FlatFile part = file_.withGraph(index);
        return Interpreter(part, integersIn(part.graph().outputs()), emission_);
    };
    Interpreter condition = interpreterOf(options->condition());
    Interpreter body = interpreterOf(options->body());
    const Shape inputs = integersIn(op.inputs());
    std::vector<std::string> variables(inputs.size());
    std::ranges::transform(inputs, variables.begin(), [&](int64_t tensor) { return startOfLoop(tensor); });
    while (emit_.fixed(condition.run(variables).at(0)).values.at(0) != 0)
        variables = body.run(variables);
    return variables;
}

void Interpreter::runOperator(const schema::Operator& op) {
    const Shape inputs = integersIn(op.inputs());
    Shape outputs = integersIn(op.outputs());
    OperatorCall call{emit_, emission_.last, file_, op, file_.nameOfOp(op), {}};
    const std::string scope = file_.nameOfTensor(outputs.at(0));
    emit_.enter(scope);
    try {
        for (const int64_t input : inputs) {
            call.inputs.push_back(input == -1 ? "" : valueOf(input));
            // An LSTM leaves its last states in the tensors that it took its first ones from.
            if (input != -1 && call.name.ends_with("LSTM") && file_.tensor(input).is_variable())
                outputs.push_back(input);
        }
        const std::vector<std::string> results = call.name == "WHILE" ? runLoop(op) : emitOperator(call);
        const bool keepsLevels =
            formats::isListed(call.name, "RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE STRIDED_SLICE SLICE PAD") &&
            levelsOf(file_.tensor(inputs.at(0))) == levelsOf(file_.tensor(outputs[0]));
        for (size_t index = 0; index < outputs.size(); ++index)
            values_[outputs[index]] =
                keepsLevels ? results.at(index) : rounded(outputs[index], results.at(index));
    } catch (const InputError& error) {
        refuse("Its {} op \"{}\" can't be used. {}", call.name, scope, error.what());
    }
    if (formats::isListed(call.name, "*CONV_2D FULLY_CONNECTED BATCH_MATMUL *LSTM") &&
        holdsFloats(file_.tensor(inputs.at(0))) && levelsOf(file_.tensor(inputs.at(1))))
        emission_.hasDynamicRange = true;
}

std::string Interpreter::rounded(int64_t index, const std::string& value) {
    static const std::map<schema::TensorType, int64_t> onnxTypes = {
        {schema::TensorType::INT8, onnx::TensorProto::INT8},
        {schema::TensorType::UINT8, onnx::TensorProto::UINT8},
        {schema::TensorType::INT16, onnx::TensorProto::INT16}};
    const schema::Tensor& tensor = file_.tensor(index);
    const std::optional<Levels> levels = levelsOf(tensor);
    if (!levels)
        return value;
    if (levels->scales.size() != 1 || levels->scales[0] == 0 || !onnxTypes.contains(tensor.type()))
        refuse("\"{}\" must have levels of 8 or 16 bits, and one scale above zero.",
               file_.nameOfTensor(index));
    const std::string scale = emit_.scalar(levels->scales[0]);
    const std::string zero = emit_.constant({.values = {static_cast<double>(levels->zeros[0])},
                                             .integral = true,
                                             .type = onnxTypes.at(tensor.type())});
    return emission_.last.map(value, [&](const std::string& each) {
        return emit_.op("DequantizeLinear", {emit_.op("QuantizeLinear", {each, scale, zero}), scale, zero});
    });
}

} // namespace jostle::tflite
