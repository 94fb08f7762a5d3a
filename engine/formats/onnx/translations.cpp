#include "core/error.h"
#include "formats/onnx/indexing.h"

#include <algorithm>

// How each ONNX op, in every opset, becomes the graph's ops.
namespace jostle::onnxformat {
namespace {

std::string first(Importer& importer, const SourceNode& node) {
    return importer.operand(node.input(0));
}

/// Translates an op that the graph has under the same name, with the same attributes.
std::string direct(Importer& importer, const SourceNode& node) {
    Node own{node.op, {}, {}, node.attributes};
    for (const std::string& input : node.inputs)
        if (!input.empty())
            own.inputs.push_back(importer.operand(input));
    return importer.emit(own);
}

std::string cast(Importer& importer, const SourceNode& node) {
    // PyTorch casts quantised levels to the type that they already have.
    if (importer.isIntegral(node.output) && importer.typeOf(node.output) != importer.typeOf(node.input(0)))
        refuse("A cast to whole numbers has no gradient.");
    return first(importer, node);
}

void warnOfTrainingMode(Importer& importer) {
    append(
        importer.warnings,
        {{"training-mode", "The model was exported in training mode. Jostle runs its batch norm and dropout "
                           "in inference mode, so its outputs differ from those of other runtimes."}});
}

std::string batchNorm(Importer& importer, const SourceNode& node) {
    // Before opset 14, the further outputs are the only sign of training mode.
    const bool givesStatistics = node.outputs.size() > 1 && !node.outputs[1].empty();
    if (node.integer("training_mode") != 0 || node.integer("is_test", 1) == 0 || givesStatistics)
        warnOfTrainingMode(importer);
    return direct(importer, node);
}

std::string gelu(Importer& importer, const SourceNode& node) {
    if (const std::string way = node.text("approximate", "none"); way != "none" && way != "tanh")
        refuse("The approximation \"{}\" is unknown.", way);
    return direct(importer, node);
}

std::string dropout(Importer& importer, const SourceNode& node) {
    if (importer.real(node, 2, "training_mode").value_or(0) != 0 || node.integer("is_test", 1) == 0)
        warnOfTrainingMode(importer);
    return importer.emit({"Dropout",
                          {first(importer, node)},
                          {},
                          {{"ratio", importer.real(node, 1, "ratio").value_or(0.5F)}}});
}

std::string clip(Importer& importer, const SourceNode& node) {
    Node own{"Clip", {first(importer, node)}, {}, {}};
    if (const auto low = importer.real(node, 1, "min"))
        own.attributes["min"] = *low;
    if (const auto high = importer.real(node, 2, "max"))
        own.attributes["max"] = *high;
    return importer.emit(own);
}

std::string variadic(Importer& importer, const SourceNode& node) {
    const std::string op = node.op == "Sum" || node.op == "Mean" ? "Add" : node.op;
    std::string result = first(importer, node);
    for (size_t i = 1; i < node.inputs.size(); ++i)
        result = importer.emit({op, {result, importer.operand(node.input(i))}, {}, {}});
    if (node.op == "Mean")
        return importer.emit(
            {"Div", {result, importer.emitScalar(static_cast<float>(node.inputs.size()))}, {}, {}});
    return result;
}

std::string reciprocal(Importer& importer, const SourceNode& node) {
    return importer.emit({"Div", {importer.emitScalar(1), first(importer, node)}, {}, {}});
}

std::string gemm(Importer& importer, const SourceNode& node) {
    const auto matrix = [&](size_t index, std::string_view flag) {
        const std::string value = importer.operand(node.input(index));
        if (importer.shapeOf(value).size() != 2)
            refuse("It needs matrices, not {}.", describe(importer.shapeOf(value)));
        return node.integer(flag) == 0 ? value
                                       : importer.emit({"Transpose", {value}, {}, {{"perm", Shape{1, 0}}}});
    };
    const auto scaled = [&](const std::string& value, std::string_view factor) {
        return node.real(factor, 1) == 1
                   ? value
                   : importer.emit({"Mul", {value, importer.emitScalar(node.real(factor))}, {}, {}});
    };
    std::string product =
        scaled(importer.emit({"MatMul", {matrix(0, "transA"), matrix(1, "transB")}, {}, {}}), "alpha");
    if (!node.hasInput(2))
        return product;
    return importer.emit({"Add", {product, scaled(importer.operand(node.input(2)), "beta")}, {}, {}});
}

std::string reshape(Importer& importer, const SourceNode& node) {
    return importer.emitReshape(first(importer, node), reshapedShape(importer, node));
}

std::string transpose(Importer& importer, const SourceNode& node) {
    const Shape order = transposeOrder(node, importer.shapeOf(node.input(0)).size());
    return importer.emitTranspose(first(importer, node), order);
}

int64_t axisOf(Importer& importer, const SourceNode& node, int64_t otherwise) {
    return static_cast<int64_t>(
        resolveAxis(node.integer("axis", otherwise), importer.shapeOf(node.input(0)).size()));
}

std::string concat(Importer& importer, const SourceNode& node) {
    SourceNode own = node;
    std::erase_if(own.inputs, [&](const std::string& name) { return importer.isStoredEmpty(name); });
    own.attributes["axis"] = axisOf(importer, own, 0);
    return direct(importer, own);
}

std::string softmax(Importer& importer, const SourceNode& node) {
    // ONNX Runtime's quantised softmax states the opset whose rules it follows.
    const bool flattens = node.integer("opset", importer.opset()) < 13;
    const int64_t axis = axisOf(importer, node, flattens ? 1 : -1);
    const Shape shape = importer.shapeOf(node.input(0));
    Shape flat = shape;
    if (flattens) {
        flat.resize(static_cast<size_t>(axis) + 1);
        flat.back() = elementCount({shape.begin() + axis, shape.end()});
    }
    const std::string input = importer.emitReshape(first(importer, node), flat);
    return importer.emitReshape(importer.emit({node.op, {input}, {}, {{"axis", axis}}}), shape);
}

std::string reduce(Importer& importer, const SourceNode& node) {
    const Shape axes = reducedAxes(importer, node);
    const std::string kept = importer.emit({node.op, {first(importer, node)}, {}, {{"axes", axes}}});
    return importer.emitReshape(kept, reducedShape(node, importer.shapeOf(node.input(0)), axes));
}

std::string globalPool(Importer& importer, const SourceNode& node) {
    Shape axes;
    for (int64_t axis = 2; axis < std::ssize(importer.shapeOf(node.input(0))); ++axis)
        axes.push_back(axis);
    return importer.emit({node.op == "GlobalMaxPool" ? "ReduceMax" : "ReduceMean",
                          {first(importer, node)},
                          {},
                          {{"axes", axes}}});
}

std::string emitRange(Importer& importer, const std::string& input, const Range& range) {
    return importer.emitSlice(input, static_cast<int64_t>(range.axis), range.start, range.extent, range.step);
}

std::string emitPicks(Importer& importer, const std::string& input, size_t axis, const Shape& indices) {
    if (indices.size() == 1)
        return emitRange(importer, input, {axis, indices[0], 1});
    return importer.emit(
        {"Gather", {input}, {}, {{"axis", static_cast<int64_t>(axis)}, {"indices", indices}}});
}

std::string slice(Importer& importer, const SourceNode& node) {
    std::string result = first(importer, node);
    for (const Range& range : sliceRanges(importer, node))
        result = emitRange(importer, result, range);
    return result;
}

std::string split(Importer& importer, const SourceNode& node) {
    const std::vector<Range> ranges = splitRanges(importer, node);
    for (size_t i = 0; i < ranges.size(); ++i)
        importer.define(node.outputs[i], emitRange(importer, first(importer, node), ranges[i]));
    return importer.operand(node.output);
}

std::string gather(Importer& importer, const SourceNode& node) {
    const Picks picks = gatherPicks(importer, node);
    return importer.emitReshape(emitPicks(importer, first(importer, node), picks.axis, picks.indices),
                                picks.shape);
}

/// The element that a position outside an axis repeats.
int64_t paddingSource(const std::string& mode, int64_t position, int64_t size) {
    const auto wrapped = [&](int64_t period) { return (position % period + period) % period; };
    if (mode == "edge" || size == 1)
        return std::clamp<int64_t>(position, 0, size - 1);
    if (mode == "wrap")
        return wrapped(size);
    if (mode != "reflect")
        refuse("The padding mode \"{}\" is unknown.", mode);
    return size - 1 - std::abs(wrapped(2 * size - 2) - (size - 1));
}

std::string pad(Importer& importer, const SourceNode& node) {
    std::string result = first(importer, node);
    const size_t rank = importer.shapeOf(result).size();
    const Shape given = importer.integers(node, 1, "pads").value_or(Shape());
    const auto axes = importer.integers(node, 3, "axes");
    const size_t count = axes ? axes->size() : rank;
    if (given.size() != 2 * count ||
        std::ranges::any_of(given, [](int64_t each) { return std::abs(each) > 1 << 20; }))
        refuse("It needs two pads of a sensible size for each axis.");

    const std::string mode = node.text("mode", "constant");
    Shape pads(2 * rank, 0);
    for (size_t i = 0; i < count; ++i) {
        const size_t axis = axes ? resolveAxis((*axes)[i], rank) : i;
        const int64_t cut = std::max<int64_t>(-given[i], 0);
        const int64_t size = importer.shapeOf(result)[axis] - cut - std::max<int64_t>(-given[count + i], 0);
        result = emitRange(importer, result, {axis, cut, size});
        pads[axis] = std::max<int64_t>(given[i], 0);
        pads[rank + axis] = std::max<int64_t>(given[count + i], 0);
        if (mode == "constant" || pads[axis] + pads[rank + axis] == 0)
            continue;
        Shape indices;
        for (int64_t position = -pads[axis]; position < size + pads[rank + axis]; ++position)
            indices.push_back(paddingSource(mode, position, size));
        result = emitPicks(importer, result, axis, indices);
    }
    if (mode != "constant" || std::ranges::count(pads, 0) == std::ssize(pads))
        return result;
    return importer.emit(
        {"Pad", {result}, {}, {{"pads", pads}, {"value", importer.real(node, 2, "value").value_or(0)}}});
}

} // namespace

const Translations& translations() {
    static const auto table = [] {
        Translations ops;
        addComposites(ops);
        addEinsum(ops);
        addMasking(ops);
        addQuantised(ops);
        addRecurrent(ops);
        addResizing(ops);
        addScikitLearn(ops);
        const auto add = [&](Translation translation, std::initializer_list<const char*> names) {
            for (const char* name : names)
                ops[name] = translation;
        };
        add(direct, {"Conv", "MatMul", "LRN", "MaxPool", "AveragePool"});
        add(direct, {"Add", "Sub", "Mul", "Div", "PRelu", "Abs", "Exp", "Log", "Neg", "Sqrt"});
        add(direct, {"Relu", "LeakyRelu", "Elu", "Selu", "Sigmoid", "HardSigmoid", "Swish", "HardSwish",
                     "Softplus", "Tanh", "Erf", "Round"});
        add(batchNorm, {"BatchNormalization"});
        add(gelu, {"Gelu"});
        add(first, {"Identity"});
        add(cast, {"Cast", "CastLike"});
        add(dropout, {"Dropout"});
        add(clip, {"Clip"});
        add(variadic, {"Sum", "Mean", "Max", "Min"});
        add(reciprocal, {"Reciprocal"});
        add(gemm, {"Gemm"});
        add(reshape, {"Reshape", "Flatten", "Squeeze", "Unsqueeze"});
        add(transpose, {"Transpose"});
        add(concat, {"Concat"});
        add(softmax, {"Softmax", "LogSoftmax"});
        add(reduce, {"ReduceSum", "ReduceMean", "ReduceMax"});
        add(globalPool, {"GlobalAveragePool", "GlobalMaxPool"});
        add(slice, {"Slice"});
        add(split, {"Split"});
        add(gather, {"Gather"});
        add(pad, {"Pad"});
        return ops;
    }();
    return table;
}

} // namespace jostle::onnxformat
