#include "formats/tensorflow/operations.h"

#include "io/text.h"

#include <algorithm>

// Convolutions, products, normalisation, pooling, activations and resizing.
namespace jostle::tensorflow {
namespace {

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

Outputs resizingImages(Operation& op) {
    static const std::map<std::string, std::string> filters = {
        {"ResizeBilinear", "bilinear"}, {"ResizeBicubic", "bicubic"}, {"ResizeNearestNeighbor", "nearest"}};
    const Shape size = op.integers(1);
    return {op.last.resize(op.input(), {size.at(0), size.at(1)},
                           {.filter = filters.at(op.node.op()),
                            .halfPixelCentres = attribute(op.node, "half_pixel_centers").b(),
                            .alignsCorners = attribute(op.node, "align_corners").b()})};
}

} // namespace

void addLayerOperations(Translations& table) {
    addOperations(table, {"Conv2D", "DepthwiseConv2dNative", "_FusedConv2D", "FusedDepthwiseConv2dNative"},
                  convolution);
    addOperations(table, {"MatMul", "BatchMatMul", "BatchMatMulV2", "_FusedMatMul"}, product);
    addOperations(table, {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}, fusedBatchNorm);
    addOperations(table, {"LRN"}, responseNorm);
    addOperations(table, {"BiasAdd", "BiasAddV1"}, [](Operation& op) {
        return inItsFormat(
            op, [&](const std::string& input) { return op.last.binary("Add", input, op.input(1)); });
    });
    addOperations(table, {"MaxPool", "AvgPool"}, [](Operation& op) {
        formats::TensorFlowWindow window = windowOf(op);
        window.dilations.clear();
        return inItsFormat(op, [&](const std::string& input) {
            return op.last.pool(op.node.op() == "MaxPool" ? "MaxPool" : "AveragePool", input,
                                spatial(op, "ksize"), window);
        });
    });
    addOperations(table,
                  {"Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Tanh", "Softplus", "Softsign"},
                  [](Operation& op) { return Outputs{activation(op, op.node.op(), op.input(), "alpha")}; });
    addOperations(table, {"ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"}, resizingImages);
}

} // namespace jostle::tensorflow
