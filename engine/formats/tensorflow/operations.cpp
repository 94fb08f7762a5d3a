#include "formats/tensorflow/operations.h"

#include "io/text.h"

#include <algorithm>
#include <span>

namespace jostle::tensorflow {
namespace {

using Outputs = std::vector<std::string>;

bool hasChannelsFirst(const Operation& op) {
    return attribute(op.node, "data_format").s() == "NCHW";
}

/// The height's and the width's entries of an attribute that has `each` for every axis.
Shape spatial(const Operation& op, const std::string& name, int each = 1) {
    const auto& list = attribute(op.node, name).list().i();
    if (list.size() != 4 * each)
        return Shape(static_cast<size_t>(2 * each), each == 1 ? 1 : 0);
    const auto first = list.begin() + each * (hasChannelsFirst(op) ? 2 : 1);
    return {first, first + 2 * each};
}

formats::TensorFlowWindow windowOf(const Operation& op) {
    const Shape pads = spatial(op, "explicit_paddings", 2);
    return {spatial(op, "strides"),
            spatial(op, "dilations"),
            attribute(op.node, "padding").s() == "SAME",
            {pads[0], pads[2], pads[1], pads[3]}};
}

Outputs inItsFormat(Operation& op, const std::function<std::string(const std::string&)>& work) {
    return {hasChannelsFirst(op) ? op.last.toFirst(work(op.last.toLast(op.input()))) : work(op.input())};
}

std::string activation(Operation& op, const std::string& name, const std::string& value,
                       const std::string& slopeAttribute) {
    return op.last.map(value, [&](const std::string& each) {
        if (name == "LeakyRelu")
            return op.emit.op(
                name, {each},
                {{"alpha",
                  op.node.attr().count(slopeAttribute) > 0 ? attribute(op.node, slopeAttribute).f() : 0.2F}});
        std::string result = op.emit.activate(lowerCase(name), each);
        if (result.empty())
            refuse("The merged op {} is not supported.", name);
        return result;
    });
}

/// Applies the bias and the activation that TensorFlow.js's converter has merged into a layer.
std::string withMerged(Operation& op, std::string value) {
    size_t next = 2;
    for (const std::string& merged : attribute(op.node, "fused_ops").list().s()) {
        if (merged == "BiasAdd")
            value = op.last.binary("Add", value, op.input(next++));
        else if (merged == "Prelu")
            value = op.last.binary("PRelu", value, op.input(next++));
        else
            value = activation(op, merged, value, "leakyrelu_alpha");
    }
    if (next < op.inputs.size())
        refuse("It has {}, and its merged ops read only {}.", counted(op.inputs.size(), "input"), next);
    return value;
}

Outputs convolution(Operation& op) {
    return inItsFormat(op, [&](const std::string& input) {
        return withMerged(
            op, op.last.convolve(input, op.input(1), op.node.op().ends_with("Native"), windowOf(op)));
    });
}

Outputs product(Operation& op) {
    const auto factor = [&](size_t index, const char* plain, const char* batched) {
        if (!attribute(op.node, plain).b() && !attribute(op.node, batched).b())
            return op.input(index);
        Shape order;
        while (order.size() < std::max<size_t>(op.emit.shape(op.input(index)).size(), 2))
            order.push_back(std::ssize(order));
        std::swap(order.back(), order[order.size() - 2]);
        return op.emit.transpose(op.input(index), order);
    };
    return {withMerged(
        op, op.emit.op("MatMul", {factor(0, "transpose_a", "adj_x"), factor(1, "transpose_b", "adj_y")}))};
}

bool usesItsBatch(const Operation& op) {
    return op.node.attr().count("is_training") == 0 || attribute(op.node, "is_training").b();
}

/// Keras 2 spells layer norm as a batch norm in training, with no scale or offset, of 1 × rows × features
/// × 1.
bool isLayerNormInDisguise(Operation& op) {
    const Shape shape = op.emit.shape(op.input());
    const auto isAll = [&](size_t index, double number) {
        return std::ranges::all_of(op.emit.fixed(op.input(index)).values,
                                   [&](double value) { return value == number; });
    };
    return usesItsBatch(op) && hasChannelsFirst(op) && shape.size() == 4 && shape[0] == 1 && shape[3] == 1 &&
           isAll(1, 1) && isAll(2, 0);
}

Outputs fusedBatchNorm(Operation& op) {
    const float epsilon = op.node.attr().count("epsilon") > 0 ? attribute(op.node, "epsilon").f() : 1e-4F;
    if (isLayerNormInDisguise(op))
        return {op.emit.op("LayerNormalization", {op.input()}, {{"axis", int64_t{2}}, {"epsilon", epsilon}})};
    if (usesItsBatch(op))
        refuse("It always uses the statistics of its batch. Save the graph with is_training false, or fed by "
               "a placeholder.");
    return inItsFormat(op, [&](const std::string& input) {
        return op.last.batchNorm(input, {op.input(1), op.input(2), op.input(3), op.input(4)}, epsilon, 0.99F);
    });
}

Outputs responseNorm(Operation& op) {
    const auto number = [&](const char* name, float otherwise) {
        return op.node.attr().count(name) > 0 ? attribute(op.node, name).f() : otherwise;
    };
    int64_t radius = 5;
    if (op.node.attr().count("depth_radius") > 0)
        radius = std::clamp<int64_t>(attribute(op.node, "depth_radius").i(), 0, 1 << 20);
    const int64_t size = 2 * radius + 1;
    // ONNX divides alpha by the size.
    return {op.last.toLast(op.emit.op("LRN", {op.last.toFirst(op.input())},
                                      {{"size", size},
                                       {"alpha", number("alpha", 1) * static_cast<float>(size)},
                                       {"beta", number("beta", 0.5F)},
                                       {"bias", number("bias", 1)}}))};
}

const std::map<std::string, std::string>& sameAsOnnx() {
    static const std::map<std::string, std::string> ops = {{"Add", "Add"},
                                                           {"AddV2", "Add"},
                                                           {"AddN", "Add"},
                                                           {"Sub", "Sub"},
                                                           {"Mul", "Mul"},
                                                           {"RealDiv", "Div"},
                                                           {"Div", "Div"},
                                                           {"Maximum", "Max"},
                                                           {"Minimum", "Min"},
                                                           {"Pow", "Pow"},
                                                           {"Prelu", "PRelu"},
                                                           {"FloorMod", "Mod"},
                                                           {"Equal", "Equal"},
                                                           {"Less", "Less"},
                                                           {"Greater", "Greater"},
                                                           {"Abs", "Abs"},
                                                           {"Neg", "Neg"},
                                                           {"Exp", "Exp"},
                                                           {"Log", "Log"},
                                                           {"Sqrt", "Sqrt"},
                                                           {"Erf", "Erf"},
                                                           {"Reciprocal", "Reciprocal"},
                                                           {"Floor", "Floor"},
                                                           {"Ceil", "Ceil"},
                                                           {"LogicalNot", "Not"},
                                                           {"Softmax", "Softmax"},
                                                           {"LogSoftmax", "LogSoftmax"},
                                                           {"Shape", "Shape"},
                                                           {"Size", "Size"},
                                                           {"Reshape", "Reshape"},
                                                           {"Range", "Range"},
                                                           {"Tile", "Tile"},
                                                           {"BroadcastTo", "Expand"},
                                                           {"Mean", "ReduceMean"},
                                                           {"Sum", "ReduceSum"},
                                                           {"Max", "ReduceMax"},
                                                           {"Min", "ReduceMin"},
                                                           {"Prod", "ReduceProd"}};
    return ops;
}

bool computesInWholeNumbers(const Operation& op) {
    const int type = attribute(op.node, "T").type();
    return type != DT_INVALID && !isReal(type);
}

Outputs floorDivision(Operation& op) {
    std::string dividend = op.input();
    // A quotient of whole numbers is rounded towards zero, so the remainder is taken off first.
    if (computesInWholeNumbers(op))
        dividend = op.emit.op("Sub", {dividend, op.emit.op("Mod", op.inputs)});
    return {op.emit.op("Floor", {op.emit.op("Div", {dividend, op.input(1)})})};
}

Outputs arithmetic(Operation& op) {
    const auto varies = [&](const std::string& input) { return op.emit.varies(input); };
    if (computesInWholeNumbers(op) && std::ranges::any_of(op.inputs, varies))
        refuse("It computes in whole numbers, which is not supported. Cast its input to floats first.");
    std::string value = op.input();
    for (const std::string& other : std::span(op.inputs).subspan(1)) {
        // TensorFlow lines shapes up from the right, whatever they are.
        const bool lower = op.emit.varies(value) && op.emit.varies(other) &&
                           op.emit.shape(value).size() != op.emit.shape(other).size();
        const std::string& type = sameAsOnnx().at(op.node.op());
        value =
            lower || type == "Pow" ? op.emit.op(type, {value, other}) : op.last.binary(type, value, other);
    }
    return {value};
}

Outputs unary(Operation& op) {
    return {op.last.map(op.input(), [&](const std::string& input) {
        if (op.node.op() == "Rsqrt")
            return op.emit.op("Reciprocal", {op.emit.op("Sqrt", {input})});
        if (op.node.op() == "Erfc")
            return op.emit.op("Sub", {op.emit.scalar(1), op.emit.op("Erf", {input})});
        return op.node.op() == "Square" ? op.emit.op("Mul", {input, input})
                                        : op.emit.op(sameAsOnnx().at(op.node.op()), {input});
    })};
}

Outputs padding(Operation& op) {
    const Shape pairs = op.integers(1);
    Shape pads(pairs.size());
    for (size_t index = 0; index < pairs.size(); ++index)
        pads[index % 2 * (pairs.size() / 2) + index / 2] = pairs[index];
    return {op.last.pad(op.input(), pads, op.node.op() == "MirrorPad" ? "reflect" : "constant",
                        op.inputs.size() > 2 ? op.emit.fixed(op.input(2)).values.at(0) : 0)};
}

Outputs stridedSlice(Operation& op) {
    const Shape begins = op.integers(1);
    const Shape ends = op.integers(2);
    const Shape steps = op.integers(3);
    const auto has = [&](const char* mask, size_t entry) {
        return entry < 63 && (attribute(op.node, mask).i() >> entry & 1) != 0;
    };
    const Shape input = op.emit.shape(op.input());
    size_t named = 0;
    for (size_t entry = 0; entry < begins.size(); ++entry)
        named += has("new_axis_mask", entry) || has("ellipsis_mask", entry) ? 0 : 1;
    std::string value = op.input();
    Shape shape;
    size_t axis = 0;
    for (size_t entry = 0; entry < begins.size(); ++entry) {
        if (has("ellipsis_mask", entry)) {
            for (size_t left = input.size() - std::min(named, input.size()); left > 0; --left)
                shape.push_back(input.at(axis++));
        } else if (has("new_axis_mask", entry)) {
            shape.push_back(1);
        } else if (has("shrink_axis_mask", entry)) {
            const int64_t at = begins[entry] < 0 ? begins[entry] + input.at(axis) : begins[entry];
            value = op.emit.slice(value, static_cast<int64_t>(axis++), at, at + 1);
        } else {
            const int64_t far = steps.at(entry) > 0 ? INT32_MAX : -INT32_MAX;
            value = op.emit.slice(value, static_cast<int64_t>(axis),
                                  has("begin_mask", entry) ? -far : begins[entry],
                                  has("end_mask", entry) ? far : ends.at(entry), steps[entry]);
            shape.push_back(op.emit.shape(value).at(axis++));
        }
    }
    while (axis < input.size())
        shape.push_back(input[axis++]);
    return {op.emit.op("Reshape", {value, op.emit.integers(shape)}, {{"allowzero", int64_t{1}}})};
}

Outputs plainSlice(Operation& op) {
    std::string value = op.input();
    const Shape sizes = op.integers(2);
    for (int64_t axis = 0; const int64_t begin : op.integers(1)) {
        const int64_t size = sizes.at(static_cast<size_t>(axis));
        value = op.emit.slice(value, axis++, begin, size < 0 ? INT32_MAX : begin + size);
    }
    return {value};
}

Outputs splitting(Operation& op) {
    const bool unpacks = op.node.op() == "Unpack";
    const std::string& value = op.input(op.node.op() == "Split" ? 1 : 0);
    const Shape shape = op.emit.shape(value);
    const size_t axisInput = op.node.op() == "Split" ? 0 : 2;
    const int64_t statedAxis = unpacks ? attribute(op.node, "axis").i() : op.integers(axisInput).at(0);
    const size_t axis = resolveAxis(statedAxis, shape.size());
    const int64_t count = unpacks ? shape[axis] : attribute(op.node, "num_split").i();
    if (count < 1 || count > std::min<int64_t>(shape[axis], 4096))
        refuse("It can't make {} parts.", count);
    Shape sizes =
        op.node.op() == "SplitV" ? op.integers(1) : Shape(static_cast<size_t>(count), shape[axis] / count);
    int64_t rest = shape[axis];
    for (const int64_t size : sizes)
        rest -= std::clamp<int64_t>(size, 0, INT32_MAX);
    std::ranges::replace(sizes, -1, rest);
    Outputs parts;
    int64_t start = 0;
    for (const int64_t size : sizes) {
        // An empty part is not computed.
        parts.push_back(size == 0 ? ""
                                  : op.emit.slice(value, static_cast<int64_t>(axis), start, start + size));
        if (unpacks)
            parts.back() =
                op.emit.op("Squeeze", {parts.back(), op.emit.integers({static_cast<int64_t>(axis)})});
        start += std::clamp<int64_t>(size, 0, INT32_MAX);
    }
    return parts;
}

Outputs joining(Operation& op) {
    Outputs parts = op.inputs;
    int64_t axis = attribute(op.node, "axis").i();
    if (op.node.op() == "Pack") {
        for (std::string& part : parts)
            part = op.emit.op("Unsqueeze", {part, op.emit.integers({axis})});
    } else {
        const size_t place = op.node.op() == "Concat" ? 0 : parts.size() - 1;
        axis = op.integers(place).at(0);
        parts.erase(parts.begin() + static_cast<ptrdiff_t>(place));
    }
    return {op.last.concat(parts, axis)};
}

Outputs resizingImages(Operation& op) {
    static const std::map<std::string, std::string> filters = {
        {"ResizeBilinear", "bilinear"}, {"ResizeBicubic", "bicubic"}, {"ResizeNearestNeighbor", "nearest"}};
    const Shape size = op.integers(1);
    return {op.last.resize(op.input(), {size.at(0), size.at(1)},
                           {.filter = filters.at(op.node.op()),
                            .halfPixelCentres = attribute(op.node, "half_pixel_centers").b(),
                            .alignsCorners = attribute(op.node, "align_corners").b()})};
}

/// A dilated convolution may be spelled as a plain one between SpaceToBatchND and BatchToSpaceND. The first
/// deals the positions out to the batch in blocks, and the second collects them again.
Outputs movingBlocks(Operation& op) {
    const bool deals = op.node.op() == "SpaceToBatchND";
    const Shape blocks = op.integers(1);
    const Shape margins = op.integers(2);
    const size_t count = blocks.size();
    const int64_t positions = elementCount(blocks);
    if (op.emit.shape(op.input()).size() != count + 2 || margins.size() != 2 * count || positions == 0)
        refuse("It needs a block size and two margins for each axis between the batch and the channels.");
    Shape pads(2 * (count + 2), 0);
    for (size_t index = 0; index < margins.size(); ++index)
        pads[index % 2 * (count + 2) + index / 2 + 1] = deals ? margins[index] : -margins[index];
    std::string value = deals ? op.last.pad(op.input(), pads) : op.input();

    // `apart` has each axis split into its blocks and the places within one. `order` moves those places to
    // the front.
    const Shape input = op.emit.shape(value);
    const int64_t batch = deals ? input[0] : input[0] / positions;
    Shape apart{batch};
    Shape output{deals ? batch * positions : batch};
    Shape order(2 * count + 2, static_cast<int64_t>(2 * count + 1));
    for (size_t axis = 0; axis < count; ++axis) {
        const int64_t rows = deals ? input[axis + 1] / blocks[axis] : input[axis + 1];
        apart.insert(apart.end(), {rows, blocks[axis]});
        output.push_back(deals ? rows : rows * blocks[axis]);
        order[axis] = static_cast<int64_t>(2 * axis + 2);
        order[count + 1 + axis] = static_cast<int64_t>(2 * axis + 1);
    }
    order[count] = 0;
    // A batch of one may stand anywhere, and in front it lets the model run on several samples at once.
    if (batch == 1)
        std::rotate(order.begin(), order.begin() + std::ssize(blocks),
                    order.begin() + std::ssize(blocks) + 1);
    apart.push_back(input.back());
    output.push_back(input.back());
    if (deals)
        return {op.emit.reshape(op.emit.transpose(op.emit.reshape(value, apart), order), output)};

    Shape dealt;
    Shape back(order.size());
    for (const int64_t axis : order) {
        back[static_cast<size_t>(axis)] = std::ssize(dealt);
        dealt.push_back(apart[static_cast<size_t>(axis)]);
    }
    value = op.emit.reshape(op.emit.transpose(op.emit.reshape(value, dealt), back), output);
    return {op.last.pad(value, pads)};
}

Outputs reversing(Operation& op) {
    std::string value = op.input();
    for (const int64_t axis : op.integers(1))
        value = op.emit.slice(value, axis, -1, INT32_MIN, -1);
    return {value};
}

Outputs casting(Operation& op) {
    const int type = attribute(op.node, "DstT").type();
    constexpr int64_t onnxFloat = 1;
    constexpr int64_t onnxInteger = 7;
    constexpr int64_t onnxBool = 9;
    if (isReal(type) && (op.emit.varies(op.input()) || isReal(attribute(op.node, "SrcT").type())))
        return {op.input()};
    int64_t target = onnxInteger;
    if (isReal(type))
        target = onnxFloat;
    else if (type == DT_BOOL)
        target = onnxBool;
    return {op.emit.op("Cast", {op.input()}, {{"to", target}})};
}

} // namespace

const std::string& Operation::input(size_t index) const {
    if (index >= inputs.size())
        refuse("Its input {} is missing.", index + 1);
    return inputs[index];
}

Translation translationOf(const std::string& name) {
    static const auto table = [] {
        std::map<std::string, Translation> ops;
        const auto add = [&](std::initializer_list<const char*> names, Translation translation) {
            for (const char* each : names)
                ops[each] = translation;
        };
        add({"Identity", "IdentityN", "StopGradient", "Snapshot", "ReadVariableOp", "CheckNumerics",
             "EnsureShape", "PreventGradient"},
            [](Operation& op) { return op.inputs; });
        add({"Conv2D", "DepthwiseConv2dNative", "_FusedConv2D", "FusedDepthwiseConv2dNative"}, convolution);
        add({"MatMul", "BatchMatMul", "BatchMatMulV2", "_FusedMatMul"}, product);
        add({"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}, fusedBatchNorm);
        add({"LRN"}, responseNorm);
        add({"BiasAdd", "BiasAddV1"}, [](Operation& op) {
            return inItsFormat(
                op, [&](const std::string& input) { return op.last.binary("Add", input, op.input(1)); });
        });
        add({"MaxPool", "AvgPool"}, [](Operation& op) {
            formats::TensorFlowWindow window = windowOf(op);
            window.dilations.clear();
            return inItsFormat(op, [&](const std::string& input) {
                return op.last.pool(op.node.op() == "MaxPool" ? "MaxPool" : "AveragePool", input,
                                    spatial(op, "ksize"), window);
            });
        });
        add({"Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Tanh", "Softplus", "Softsign"},
            [](Operation& op) { return Outputs{activation(op, op.node.op(), op.input(), "alpha")}; });
        add({"Add", "AddV2", "AddN", "Sub", "Mul", "RealDiv", "Div", "Maximum", "Minimum", "Pow", "Prelu",
             "FloorMod", "Equal", "Less", "Greater"},
            arithmetic);
        add({"Abs", "Neg", "Exp", "Log", "Sqrt", "Rsqrt", "Square", "Erf", "Erfc", "Reciprocal", "Floor",
             "Ceil", "LogicalNot"},
            unary);
        add({"Softmax", "LogSoftmax", "Shape", "Size", "Reshape", "Range", "Tile", "BroadcastTo"},
            [](Operation& op) { return Outputs{op.emit.op(sameAsOnnx().at(op.node.op()), op.inputs)}; });
        add({"Mean", "Sum", "Max", "Min", "Prod"}, [](Operation& op) {
            if (op.emit.varies(op.input()) && op.emit.shape(op.input()).size() > 1 &&
                std::ranges::count(op.integers(1), 0) > 0)
                refuse("It mixes the samples of a batch, as batch norm does in training. Save the graph for "
                       "inference.");
            return Outputs{op.last.reduce(sameAsOnnx().at(op.node.op()), op.input(), op.integers(1),
                                          attribute(op.node, "keep_dims").b())};
        });
        add({"SquaredDifference"}, [](Operation& op) {
            const std::string gap = op.last.binary("Sub", op.input(), op.input(1));
            return Outputs{op.last.binary("Mul", gap, gap)};
        });
        add({"ClipByValue"}, [](Operation& op) { return Outputs{op.emit.op("Clip", op.inputs)}; });
        add({"FloorDiv"}, floorDivision);
        add({"Pad", "PadV2", "MirrorPad"}, padding);
        add({"StridedSlice"}, stridedSlice);
        add({"Slice"}, plainSlice);
        add({"Split", "SplitV", "Unpack"}, splitting);
        add({"Concat", "ConcatV2", "Pack"}, joining);
        add({"Cast"}, casting);
        add({"ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"}, resizingImages);
        add({"ReverseV2"}, reversing);
        add({"SpaceToBatchND", "BatchToSpaceND"}, movingBlocks);
        add({"GreaterEqual", "LessEqual"}, [](Operation& op) {
            return Outputs{
                op.emit.op("Not", {op.emit.op(op.node.op() == "LessEqual" ? "Greater" : "Less", op.inputs)})};
        });
        add({"Einsum"}, [](Operation& op) {
            return Outputs{
                op.emit.op("Einsum", op.inputs, {{"equation", attribute(op.node, "equation").s()}})};
        });
        add({"ZerosLike", "OnesLike"}, [](Operation& op) {
            const std::string fill = op.emit.scalar(op.node.op() == "OnesLike" ? 1 : 0);
            return Outputs{op.emit.op("ConstantOfShape", {op.emit.op("Shape", op.inputs), fill})};
        });
        add({"DivNoNan"}, [](Operation& op) {
            if (std::ranges::count(op.emit.fixed(op.input(1)).values, 0) > 0)
                refuse("A division by zero is not supported.");
            return Outputs{op.last.binary("Div", op.input(), op.input(1))};
        });
        // Booleans are 0 and 1 here.
        add({"LogicalAnd"}, [](Operation& op) { return Outputs{op.emit.op("Min", op.inputs)}; });
        add({"All"}, [](Operation& op) {
            return Outputs{op.last.reduce("ReduceProd", op.input(), op.integers(1),
                                          attribute(op.node, "keep_dims").b())};
        });
        add({"Transpose"},
            [](Operation& op) { return Outputs{op.emit.transpose(op.input(), op.integers(1))}; });
        add({"ExpandDims"}, [](Operation& op) { return Outputs{op.emit.op("Unsqueeze", op.inputs)}; });
        add({"Squeeze"}, [](Operation& op) {
            const auto& axes = attribute(op.node, "squeeze_dims").list().i();
            return Outputs{op.emit.op(
                "Squeeze", {op.input(), axes.empty() ? "" : op.emit.integers({axes.begin(), axes.end()})})};
        });
        add({"Gather", "GatherV2"}, [](Operation& op) {
            return Outputs{op.emit.op("Gather", {op.input(), op.input(1)},
                                      {{"axis", op.inputs.size() > 2 ? op.integers(2).at(0) : 0}})};
        });
        add({"Fill"}, [](Operation& op) { return Outputs{op.emit.op("ConstantOfShape", op.inputs)}; });
        add({"Rank"}, [](Operation& op) {
            return Outputs{
                op.emit.constant({{}, {static_cast<double>(op.emit.shape(op.input()).size())}, true})};
        });
        return ops;
    }();
    return table.contains(name) ? table.at(name) : nullptr;
}

} // namespace jostle::tensorflow
