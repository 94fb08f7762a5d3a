#include "core/error.h"
#include "formats/onnx/indexing.h"
#include "formats/onnx/masking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// ONNX's ops that are formulas over the graph's: those of transformers, above all.
namespace jostle::onnxformat {
namespace {

std::string normalised(Importer& in, const std::string& value, size_t firstAxis, float epsilon) {
    Shape axes(in.shapeOf(value).size() - firstAxis);
    std::iota(axes.begin(), axes.end(), static_cast<int64_t>(firstAxis));
    const auto mean = [&](const std::string& of) {
        return in.emit({"ReduceMean", {of}, {}, {{"axes", axes}}});
    };
    const std::string centred = in.apply("Sub", {value, mean(value)});
    const std::string variance = mean(in.apply("Mul", {centred, centred}));
    return in.apply("Div",
                    {centred, in.apply("Sqrt", {in.apply("Add", {variance, in.emitScalar(epsilon)})})});
}

std::string layerNorm(Importer& in, const SourceNode& node) {
    std::string value = in.operand(node.input(0));
    value = normalised(in, value, resolveAxis(node.integer("axis", -1), in.shapeOf(value).size()),
                       node.real("epsilon", 1e-5F));
    if (node.hasInput(1))
        value = in.apply("Mul", {value, in.operand(node.input(1))});
    return node.hasInput(2) ? in.apply("Add", {value, in.operand(node.input(2))}) : value;
}

std::string instanceNorm(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    Shape perChannel(in.shapeOf(value).size(), 1);
    if (perChannel.size() < 3)
        refuse("It needs a batch, channels and at least one more axis.");
    perChannel[1] = in.shapeOf(value)[1];
    const std::string plain = normalised(in, value, 2, node.real("epsilon", 1e-5F));
    const std::string scaled =
        in.apply("Mul", {plain, in.emitReshape(in.operand(node.input(1)), perChannel)});
    return in.apply("Add", {scaled, in.emitReshape(in.operand(node.input(2)), perChannel)});
}

std::string groupNorm(Importer& in, const SourceNode& node) {
    std::string value = in.operand(node.input(0));
    const Shape shape = in.shapeOf(value);
    const int64_t groups = node.integer("num_groups");
    if (shape.size() < 2 || groups < 1 || shape[1] % groups != 0)
        refuse("Its channels can't be split into {} groups.", groups);
    const auto inParts = [&](int64_t parts) {
        return in.emitReshape(value, {shape[0], parts, elementCount(shape) / shape[0] / parts});
    };
    value = normalised(in, inParts(groups), 2, node.real("epsilon", 1e-5F));
    for (const auto& [index, op] : {std::pair(size_t{1}, "Mul"), std::pair(size_t{2}, "Add")}) {
        if (!node.hasInput(index))
            continue;
        // Opset 18 has a scale and a bias for each group, and opset 21 for each channel.
        const std::string parameter = in.operand(node.input(index));
        const int64_t count = elementCount(in.shapeOf(parameter));
        if (count != groups && count != shape[1])
            refuse("It needs a scale and a bias for each channel, or for each group.");
        value = in.apply(op, {inParts(count), in.emitReshape(parameter, {count, 1})});
    }
    return in.emitReshape(value, shape);
}

std::string power(Importer& in, const SourceNode& node) {
    if (!in.varies(node.input(0)) && in.constant(node.input(1)).values.size() != 1) {
        const Constant& folded = in.constant(node.output);
        return in.emitWeight(node.output, {folded.shape, {folded.values.begin(), folded.values.end()}});
    }
    const std::string base = in.operand(node.input(0));
    const float number = in.real(node, 1, "exponent").value_or(1);
    const double size = std::abs(number);
    if (size == 0 || !(size <= 1024))
        refuse("The exponent {} is not supported.", number);
    if (size != 0.5 && size != std::round(size))
        return in.emit({"Pow", {base}, {}, {{"exponent", number}}});
    std::string result = size == 0.5 ? in.apply("Sqrt", {base}) : base;
    for (int factors = 1; factors < size; ++factors)
        result = in.apply("Mul", {result, base});
    return number > 0 ? result : in.apply("Div", {in.emitScalar(1), result});
}

std::string repeat(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    const Shape shape = in.shapeOf(value);
    Shape target = in.constant(node.input(1)).integers();
    if (node.op == "Expand")
        return repeatedTo(in, value, broadcastShapes(shape, target));
    if (target.size() != shape.size())
        refuse("It needs a number of repeats for each axis.");
    for (size_t axis = 0; axis < shape.size(); ++axis)
        target[axis] = elementCount({target[axis], shape[axis]});
    return repeatedTo(in, value, target);
}

std::string reduceThrough(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    const Shape axes = reducedAxes(in, node);
    const bool least = node.op == "ReduceMin";
    const std::string inner = least ? in.apply("Neg", {value}) : in.apply("Mul", {value, value});
    std::string reduced = in.emit({least ? "ReduceMax" : "ReduceSum", {inner}, {}, {{"axes", axes}}});
    // The square root's slope is infinite at zero, so the sum is kept just above it.
    reduced = least ? in.apply("Neg", {reduced})
                    : in.apply("Sqrt", {in.emit({"Clip", {reduced}, {}, {{"min", 1e-30F}}})});
    return in.emitReshape(reduced, reducedShape(node, in.shapeOf(value), axes));
}

std::string mish(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    return in.apply("Mul", {value, in.apply("Tanh", {in.apply("Softplus", {value})})});
}

std::string softsign(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    return in.apply("Div", {value, in.apply("Add", {in.apply("Abs", {value}), in.emitScalar(1)})});
}

/// Hides keys from queries, as a mask of booleans and the causal order say.
std::string withKeysHidden(Importer& in, const SourceNode& node, const std::string& scores) {
    const Shape shape = in.shapeOf(scores);
    const bool hasMask = node.hasInput(3) && in.isIntegral(node.input(3));
    const bool isCausal = node.integer("is_causal") != 0;
    if (!hasMask && !isCausal)
        return scores;
    const int64_t queries = shape.at(2);
    const int64_t keys = shape.at(3);
    Constant visible = hasMask ? in.constant(node.input(3)) : Constant{{}, {1}};
    visible = broadcastConstant(visible, broadcastShapes(visible.shape, {queries, keys}));
    for (int64_t row = 0; row < std::ssize(visible.values) / keys; ++row) {
        const auto first = visible.values.begin() + row * keys;
        if (isCausal)
            std::fill(first + std::min(row % queries + 1, keys), first + keys, 0);
        if (std::count(first, first + keys, 0) == keys)
            refuse("Its mask hides every key from a query, and runtimes disagree on the result.");
    }
    return keptWhere(in, visible, scores, -INFINITY);
}

std::string attention(Importer& in, const SourceNode& node) {
    if (node.hasInput(4) || node.hasInput(6) || node.real("softcap") != 0)
        refuse("A cache, padded keys and a soft cap are not supported.");
    if (node.integer("left_window_size", -1) >= 0 || node.integer("right_window_size", -1) >= 0)
        refuse("Attention within a window is not supported.");
    const auto swapped = [&](const std::string& value, const Shape& order) {
        return in.emit({"Transpose", {value}, {}, {{"perm", order}}});
    };
    const bool packed = in.shapeOf(node.input(0)).size() == 3;
    const auto byHead = [&](size_t index) {
        const std::string value = in.operand(node.input(index));
        const Shape shape = in.shapeOf(value);
        const int64_t heads = std::max<int64_t>(node.integer(index == 0 ? "q_num_heads" : "kv_num_heads"), 1);
        return packed
                   ? swapped(in.emitReshape(value, {shape.at(0), shape.at(1), heads, shape.back() / heads}),
                             {0, 2, 1, 3})
                   : value;
    };
    const std::string query = byHead(0);
    const std::string key = byHead(1);
    if (in.shapeOf(query).size() == 4 && in.shapeOf(key).size() == 4 && in.shapeOf(key)[1] > 1 &&
        in.shapeOf(key)[1] < in.shapeOf(query)[1])
        refuse("Groups of query heads that share their keys are not supported.");
    const float scale = node.real("scale", 1 / std::sqrt(static_cast<float>(in.shapeOf(query).back())));
    const std::string scaled = in.apply("Mul", {query, in.emitScalar(scale)});
    std::string scores = in.apply("MatMul", {scaled, swapped(key, {0, 1, 3, 2})});
    if (node.hasInput(3) && !in.isIntegral(node.input(3)))
        scores = in.apply("Add", {scores, in.operand(node.input(3))});
    scores = withKeysHidden(in, node, scores);
    const std::string shares = in.emit({"Softmax", {scores}, {}, {{"axis", int64_t{3}}}});
    std::string mixed = in.apply("MatMul", {shares, byHead(2)});
    const Shape shape = in.shapeOf(mixed);
    return packed ? in.emitReshape(swapped(mixed, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]})
                  : mixed;
}

} // namespace

void addComposites(Translations& ops) {
    ops.insert({{"LayerNormalization", layerNorm},
                {"InstanceNormalization", instanceNorm},
                {"GroupNormalization", groupNorm},
                {"Pow", power},
                {"Expand", repeat},
                {"Tile", repeat},
                {"ReduceL2", reduceThrough},
                {"ReduceMin", reduceThrough},
                {"Mish", mish},
                {"Softsign", softsign},
                {"Attention", attention}});
}

} // namespace jostle::onnxformat
