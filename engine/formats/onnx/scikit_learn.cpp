#include "formats/onnx/scikit_learn.h"

#include "core/error.h"
#include "formats/onnx/importer.h"

#include <algorithm>

namespace jostle::onnxformat {
namespace {

/// These ops take a row of features for each sample, or one row alone.
std::string featureRows(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    const Shape shape = in.shapeOf(value);
    if (shape.empty() || shape.size() > 2)
        refuse("It needs rows of features, not {}.", describe(shape));
    return in.emitReshape(value, {shape.size() == 1 ? 1 : shape[0], shape.back()});
}

/// Whether the second half of the values is the negative of the first.
bool isMirrored(const std::vector<float>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    return std::equal(values.begin(), middle, middle,
                      [](float first, float second) { return first == -second; });
}

std::string linearClassifier(Importer& in, const SourceNode& node) {
    const std::string rows = featureRows(in, node);
    const int64_t features = in.shapeOf(rows)[1];
    const int64_t classes = std::ssize(classLabelsOf(node));
    const std::vector<float> coefficients = node.reals("coefficients");
    const std::vector<float> intercepts = node.reals("intercepts");
    if (std::ssize(coefficients) != classes * features || std::ssize(intercepts) != classes ||
        !node.hasOutput(1))
        refuse("It needs a row of coefficients, an intercept and a score for each class.");
    const std::string kernel = in.emitWeight("coefficients", {{classes, features}, coefficients});
    std::string scores = in.apply("MatMul", {rows, in.emitTranspose(kernel, {1, 0})});
    scores = in.apply("Add", {scores, in.emitWeight("intercepts", {{classes}, intercepts})});

    const std::string ending = node.text("post_transform", "NONE");
    const auto softmax = [&](const std::string& logits) {
        return in.emit({"Softmax", {logits}, {}, {{"axis", int64_t{1}}}});
    };
    // A binary model has the scores −z and z. Their sigmoids are the softmax of their halves, which is one
    // choice between two classes.
    if (ending == "LOGISTIC" && classes == 2 && isMirrored(coefficients) && isMirrored(intercepts))
        scores = softmax(in.apply("Mul", {scores, in.emitScalar(0.5F)}));
    else if (ending == "LOGISTIC")
        scores = in.apply("Sigmoid", {scores});
    else if (ending == "SOFTMAX")
        scores = softmax(scores);
    else if (ending != "NONE")
        refuse("Its post_transform \"{}\" is not supported.", ending);
    in.define(node.outputs[1], scores);
    // The first output is the predicted label, which is not computed.
    return {};
}

std::string scaler(Importer& in, const SourceNode& node) {
    std::string value = in.operand(node.input(0));
    for (const auto& [op, name] : {std::pair("Sub", "offset"), std::pair("Mul", "scale")}) {
        const std::vector<float> numbers = node.reals(name);
        value = in.apply(op, {value, in.emitWeight(name, {{std::ssize(numbers)}, numbers})});
    }
    return value;
}

std::string normalizer(Importer& in, const SourceNode& node) {
    std::string rows = featureRows(in, node);
    const std::string norm = node.text("norm", "MAX");
    // Probabilities add up to 1 already, and a softmax that stays last can be taken off for the attacks.
    const auto maker = std::ranges::find(in.graph.nodes, rows, &Node::output);
    if (norm == "L1" && maker != in.graph.nodes.end() && maker->op == "Softmax" &&
        maker->integer("axis") == 1)
        return rows;
    const auto overRow = [&](const char* op, const std::string& value) {
        return in.emit({op, {value}, {}, {{"axes", Shape{1}}}});
    };
    // A row of zeros stays as it is.
    const auto aboveZero = [&](const std::string& value) {
        return in.emit({"Clip", {value}, {}, {{"min", 1e-30F}}});
    };
    std::string size;
    if (norm == "L1")
        size = aboveZero(overRow("ReduceSum", in.apply("Abs", {rows})));
    else if (norm == "L2")
        size = in.apply("Sqrt", {aboveZero(overRow("ReduceSum", in.apply("Mul", {rows, rows})))});
    else if (norm == "MAX")
        size = in.apply("Add", {overRow("ReduceMax", rows), in.emitScalar(1e-30F)});
    else
        refuse("The norm \"{}\" is unknown.", norm);
    return in.emitReshape(in.apply("Div", {rows, size}), in.shapeOf(node.input(0)));
}

} // namespace

std::vector<std::string> classLabelsOf(const SourceNode& node) {
    std::vector<std::string> labels = node.texts("classlabels_strings");
    for (const int64_t label : node.integers("classlabels_ints"))
        labels.push_back(std::to_string(label));
    return labels;
}

void addScikitLearn(Translations& ops) {
    ops.insert({{std::string(linearClassifierOp), linearClassifier},
                {"ai.onnx.ml.Scaler", scaler},
                {"ai.onnx.ml.Normalizer", normalizer}});
}

} // namespace jostle::onnxformat
