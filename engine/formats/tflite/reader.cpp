#include "formats/onnx/reader.h"
#include "core/limits.h"
#include "formats/consumption.h"
#include "formats/readers.h"
#include "formats/tflite/metadata.h"
#include "formats/tflite/operators.h"
#include "io/text.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <ranges>

// TensorFlow Lite. A quantised model computes in real numbers here, and each result is rounded to its levels.
namespace jostle::tflite {
namespace {

/// The name that the model's signature gives a tensor, or else the tensor's own.
std::string publicName(const FlatFile& file, int64_t tensor) {
    for (const schema::SignatureDef* signature : tablesIn(file.model().signature_defs()))
        for (const auto* list : {signature->outputs(), signature->inputs()})
            for (const schema::TensorMap* entry : tablesIn(list))
                if (signature->subgraph_index() == 0 && entry->tensor_index() == tensor &&
                    entry->name() != nullptr)
                    return entry->name()->str();
    return file.nameOfTensor(tensor);
}

struct ScoreTensor {
    std::string name;
    int64_t index;
};

/// The outputs to compute. A predicted class gives way to the scores behind it.
std::vector<ScoreTensor> scoreTensors(const FlatFile& file) {
    const Shape stated = integersIn(file.graph().outputs());
    std::map<int64_t, int64_t> scoresOfClass;
    for (const schema::Operator* op : tablesIn(file.graph().operators()))
        if (file.nameOfOp(*op) == "ARG_MAX")
            scoresOfClass[integersIn(op->outputs()).at(0)] = integersIn(op->inputs()).at(0);
    std::vector<ScoreTensor> outputs;
    for (const int64_t output : stated) {
        if (!scoresOfClass.contains(output))
            outputs.push_back({publicName(file, output), output});
        else if (std::ranges::count(stated, scoresOfClass.at(output)) == 0)
            outputs.push_back({publicName(file, output), scoresOfClass.at(output)});
    }
    // The converter lists the outputs in no particular order, but Keras numbers their names.
    std::ranges::stable_sort(outputs, naturalLess, &ScoreTensor::name);
    return outputs;
}

/// The ops that the outputs need, in their order. Refuses, all at once, those that aren't supported.
std::vector<const schema::Operator*> operatorsNeededBy(const FlatFile& file,
                                                       const std::vector<ScoreTensor>& outputs) {
    std::vector<const schema::Operator*> all = tablesIn(file.graph().operators());
    if (all.size() > limits::graphNodes)
        refuse("It has more than {} ops.", limits::graphNodes);
    std::set<int64_t> needed;
    for (const ScoreTensor& output : outputs)
        needed.insert(output.index);
    std::vector<const schema::Operator*> kept;
    std::set<std::string> unknown;
    for (const schema::Operator* op : std::views::reverse(all)) {
        if (std::ranges::none_of(integersIn(op->outputs()),
                                 [&](int64_t index) { return needed.contains(index); }))
            continue;
        std::ranges::copy(integersIn(op->inputs()), std::inserter(needed, needed.end()));
        kept.push_back(op);
        if (const std::string name = file.nameOfOp(*op); !isSupportedOperator(name))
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

/// Emits the ops one by one, and keeps the value of each of the file's tensors.
class Interpreter {
public:
    Interpreter(const FlatFile& file, formats::Emitter& emitter) : file_(file), emit_(emitter) {}

    void define(int64_t tensor, const std::string& value) { values_[tensor] = rounded(tensor, value); }

    const std::string& valueOf(int64_t tensor) {
        if (!values_.contains(tensor)) {
            onnxformat::Stored stored = file_.read(tensor);
            const auto* weight = std::get_if<TensorPtr>(&stored);
            values_[tensor] = weight != nullptr
                                  ? emit_.weight(file_.nameOfTensor(tensor), *weight)
                                  : emit_.constant(std::get<formats::Constant>(std::move(stored)));
        }
        return values_.at(tensor);
    }

    void run(const schema::Operator& op) {
        const Shape inputs = integersIn(op.inputs());
        const Shape outputs = integersIn(op.outputs());
        OperatorCall call{emit_, last_, file_, op, file_.nameOfOp(op), {}};
        const std::string scope = file_.nameOfTensor(outputs.at(0));
        emit_.enter(scope);
        try {
            for (const int64_t input : inputs)
                call.inputs.push_back(input == -1 ? "" : valueOf(input));
            const std::vector<std::string> results = emitOperator(call);
            const bool keepsLevels =
                formats::isListed(call.name,
                                  "RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE STRIDED_SLICE SLICE PAD") &&
                levelsOf(file_.tensor(inputs.at(0))) == levelsOf(file_.tensor(outputs[0]));
            for (size_t index = 0; index < outputs.size(); ++index)
                values_[outputs[index]] =
                    keepsLevels ? results.at(index) : rounded(outputs[index], results.at(index));
        } catch (const InputError& error) {
            refuse("Its {} op \"{}\" can't be used. {}", call.name, scope, error.what());
        }
        if (formats::isListed(call.name, "*CONV_2D FULLY_CONNECTED BATCH_MATMUL") &&
            holdsFloats(file_.tensor(inputs.at(0))) && levelsOf(file_.tensor(inputs.at(1))))
            hasDynamicRange = true;
    }

    /// Some layer has quantised weights and takes floats.
    bool hasDynamicRange = false;

private:
    std::string rounded(int64_t index, const std::string& value) {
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
        return last_.map(value, [&](const std::string& each) {
            return emit_.op("DequantizeLinear",
                            {emit_.op("QuantizeLinear", {each, scale, zero}), scale, zero});
        });
    }

    const FlatFile& file_;
    formats::Emitter& emit_;
    formats::ChannelsLast last_{emit_};
    std::map<int64_t, std::string> values_;
};

ModelFile readFlatFile(const std::string& path, const ReadOptions& options) {
    const FlatFile file(path);
    const Shape inputs = integersIn(file.graph().inputs());
    if (inputs.size() != 1)
        refuse("It takes {}; Jostle works on models with one.", counted(inputs.size(), "input"));
    const std::vector<ScoreTensor> outputs = scoreTensors(file);
    const std::vector<const schema::Operator*> operators = operatorsNeededBy(file, outputs);

    const schema::Tensor& input = file.tensor(inputs[0]);
    const bool takesWholeNumbers = !holdsFloats(input) && !levelsOf(input);
    const bool takesSignedBytes = takesWholeNumbers && input.type() == schema::TensorType::INT8;
    ModelFile model{.takesBytes =
                        takesSignedBytes || (takesWholeNumbers && input.type() == schema::TensorType::UINT8),
                    .takesSignedBytes = takesSignedBytes,
                    .fromTensorFlow = true};
    // Where an extent is free, the shape has 1 and the signature −1.
    Shape shape = integersIn(input.shape_signature());
    if (shape.empty())
        shape = integersIn(input.shape());
    const std::string inputName = publicName(file, inputs[0]);
    formats::Emitter emitter(inputName, formats::fixedChannelsLast(shape, options.size, model));
    Interpreter interpreter(file, emitter);
    emitter.enter(inputName);
    interpreter.define(inputs[0], inputName);
    for (const schema::Operator* op : operators)
        interpreter.run(*op);

    std::vector<std::pair<std::string, std::string>> namesAndValues;
    namesAndValues.reserve(outputs.size());
    for (const ScoreTensor& output : outputs)
        namesAndValues.emplace_back(output.name, interpreter.valueOf(output.index));
    emitter.finish(namesAndValues, model);
    noteMetadata(file, path, model);
    onnxformat::warnOfRounding(model);
    if (interpreter.hasDynamicRange)
        model.warnings.push_back(
            {"dynamic-range",
             "The model's weights are quantised, and Jostle keeps them so. LiteRT also rounds the "
             "input of each such layer, which Jostle doesn't, so their outputs differ a little."});
    return model;
}

} // namespace
} // namespace jostle::tflite

namespace jostle::formats {

ModelFormat tensorFlowLiteFormat() {
    return {"TFLite",
            {"*.tflite"},
            [](const std::string&, std::string_view start) {
                return start.size() >= 8 && start.substr(4, 4) == "TFL3";
            },
            tflite::readFlatFile};
}

} // namespace jostle::formats
