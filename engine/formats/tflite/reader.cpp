#include "formats/onnx/reader.h"
#include "formats/readers.h"
#include "formats/tflite/interpreter.h"
#include "formats/tflite/metadata.h"
#include "io/text.h"

#include <algorithm>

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

ModelFile readFlatFile(const std::string& path, const ReadOptions& options) {
    const FlatFile file(path);
    const Shape inputs = integersIn(file.graph().inputs());
    if (inputs.size() != 1)
        refuse("It takes {}; Jostle works on models with one.", counted(inputs.size(), "input"));
    const std::vector<ScoreTensor> outputs = scoreTensors(file);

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
    Shape outputTensors(outputs.size());
    std::ranges::transform(outputs, outputTensors.begin(), &ScoreTensor::index);
    Emission emission{emitter};
    Interpreter interpreter(file, outputTensors, emission);
    emitter.enter(inputName);
    const std::vector<std::string> values = interpreter.run({interpreter.rounded(inputs[0], inputName)});

    std::vector<std::pair<std::string, std::string>> namesAndValues;
    namesAndValues.reserve(outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index)
        namesAndValues.emplace_back(outputs[index].name, values[index]);
    emitter.finish(namesAndValues, model);
    noteMetadata(file, path, model);
    onnxformat::warnOfRounding(model);
    if (emission.hasDynamicRange)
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
