#include "formats/pytorch/operators.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

// Convolutions, dense layers, normalisation, pooling, resizing and attention.
namespace jostle::pytorch {
namespace {

size_t spatialRank(Call& call) {
    const size_t rank = call.shape().size();
    const bool lacksBatch = call.op.find(std::to_string(rank - 1) + 'd') != std::string::npos;
    if (rank < 3 || lacksBatch)
        refuse("Its input needs a batch, channels and at least one more axis.");
    return rank - 2;
}

Shape onBothSides(const Shape& padding) {
    Shape pads = padding;
    pads.insert(pads.end(), padding.begin(), padding.end());
    return pads;
}

Values emitConvolution(Call& call) {
    const size_t rank = spatialRank(call);
    if (call.flag("transposed") || call.perAxis("output_padding", rank, {0}) != Shape(rank, 0))
        refuse("A transposed convolution is not supported.");
    formats::Attributes attributes{{"strides", call.perAxis("stride", rank, {1})},
                                   {"dilations", call.perAxis("dilation", rank, {1})},
                                   {"group", call.integer("groups", 1)}};
    if (call.arguments["padding"] == "same")
        attributes["auto_pad"] = "SAME_UPPER";
    else if (call.arguments["padding"] != "valid")
        attributes["pads"] = onBothSides(call.perAxis("padding", rank, {0}));
    return {
        call.emit.op("Conv", {call.self(), call.tensor("weight"), call.optionalTensor("bias")}, attributes)};
}

Values emitLinear(Call& call) {
    formats::Emitter& emit = call.emit;
    const std::string product =
        emit.op("MatMul", {call.self(), emit.transpose(call.tensor("weight"), {1, 0})});
    return {call.has("bias") ? emit.op("Add", {product, call.tensor("bias")}) : product};
}

Values emitAddmm(Call& call) {
    return {call.emit.op("Gemm", {call.tensor("mat1"), call.tensor("mat2"), call.self()},
                         {{"alpha", call.real("alpha", 1)}, {"beta", call.real("beta", 1)}})};
}

Values emitMatrixProduct(Call& call) {
    return {call.emit.op("MatMul", {call.self(), call.tensor(call.op == "matmul" ? "other" : "mat2")})};
}

Values emitEinsum(Call& call) {
    // The path only orders the products of three or more operands.
    call.ignore("path");
    return {call.emit.op("Einsum", call.tensors("tensors"), {{"equation", call.arguments.text("equation")}})};
}

Values emitAddBatchProduct(Call& call) {
    if (call.real("alpha", 1) != 1 || call.real("beta", 1) != 1)
        refuse("Only an alpha and a beta of 1 are supported.");
    const std::string product = call.emit.op("MatMul", {call.tensor("batch1"), call.tensor("batch2")});
    return {call.emit.op("Add", {product, call.self()})};
}

/// Returns the argument, or else this number for each channel.
std::string perChannelOr(Call& call, const std::string& name, double otherwise) {
    if (call.has(name))
        return call.tensor(name);
    const int64_t channels = call.shape().at(1);
    return call.emit.constant({{channels}, std::vector(static_cast<size_t>(channels), otherwise)});
}

Shape axesFromTo(int64_t first, int64_t end) {
    Shape axes(static_cast<size_t>(std::max<int64_t>(end - first, 0)));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

/// Scales each slice of "v" along one axis to the length that "g" has for it. The axis −1 stands for none.
Values emitWeightNorm(Call& call) {
    formats::Emitter& emit = call.emit;
    const std::string direction = call.tensor("v");
    Shape axes = axesFromTo(0, std::ssize(emit.shape(direction)));
    if (const int64_t kept = call.integer("dim", 0); kept != -1)
        std::erase(axes, static_cast<int64_t>(resolveAxis(kept, axes.size())));
    const std::string length =
        emit.op("ReduceL2", {direction, emit.integers(axes)}, {{"noop_with_empty_axes", int64_t{1}}});
    return {emit.op("Mul", {direction, emit.op("Div", {call.tensor("g"), length})})};
}

/// NFNet and BiT standardise each filter of a kernel with a batch norm in training mode, on a batch of one.
bool standardisesWeights(Call& call) {
    return !call.emit.varies(call.self()) && !call.has("running_mean") && call.shape().at(0) == 1;
}

Values emitInstanceStatistics(Call& call) {
    return {call.emit.op("InstanceNormalization",
                         {call.self(), perChannelOr(call, "weight", 1), perChannelOr(call, "bias", 0)},
                         {{"epsilon", call.real("eps", 1e-5F)}})};
}

Values emitBatchNorm(Call& call) {
    if (call.flag("training") && standardisesWeights(call)) {
        call.ignore("running_var");
        return emitInstanceStatistics(call);
    }
    call.requireInference("training");
    return {call.emit.op("BatchNormalization",
                         {call.self(), perChannelOr(call, "weight", 1), perChannelOr(call, "bias", 0),
                          call.tensor("running_mean"), call.tensor("running_var")},
                         {{"epsilon", call.real("eps", 1e-5F)}})};
}

Values emitInstanceNorm(Call& call) {
    return call.flag("use_input_stats") ? emitInstanceStatistics(call) : emitBatchNorm(call);
}

Values emitRmsNorm(Call& call) {
    formats::Emitter& emit = call.emit;
    const Shape axes = axesFromTo(-std::ssize(call.integers("normalized_shape")), 0);
    const std::string meanSquare =
        emit.op("ReduceMean", {emit.op("Mul", {call.self(), call.self()}), emit.integers(axes)});
    const std::string epsilon = emit.scalar(call.real("eps", std::numeric_limits<float>::epsilon()));
    const std::string plain =
        emit.op("Div", {call.self(), emit.op("Sqrt", {emit.op("Add", {meanSquare, epsilon})})});
    return {call.has("weight") ? emit.op("Mul", {plain, call.tensor("weight")}) : plain};
}

Values emitLayerNorm(Call& call) {
    return {call.emit.op(
        "LayerNormalization", {call.self(), call.optionalTensor("weight"), call.optionalTensor("bias")},
        {{"axis", -std::ssize(call.integers("normalized_shape"))}, {"epsilon", call.real("eps", 1e-5F)}})};
}

Values emitGroupNorm(Call& call) {
    const bool isNative = call.op == "native_group_norm";
    // The native operator repeats its input's shape.
    for (const char* extent : {"N", "C", "HxW"})
        call.ignore(extent);
    return {call.emit.op("GroupNormalization",
                         {call.self(), call.optionalTensor("weight"), call.optionalTensor("bias")},
                         {{"num_groups", call.integer(isNative ? "group" : "num_groups", 1)},
                          {"epsilon", call.real("eps", 1e-5F)}})};
}

Values emitPool(Call& call) {
    const size_t rank = spatialRank(call);
    const Shape kernel = call.perAxis("kernel_size", rank, {});
    formats::Attributes attributes{{"kernel_shape", kernel},
                                   {"strides", call.perAxis("stride", rank, kernel)},
                                   {"pads", onBothSides(call.perAxis("padding", rank, {0}))},
                                   {"ceil_mode", call.integer("ceil_mode", 0)}};
    const bool takesMaximum = call.op.starts_with("max");
    if (takesMaximum)
        attributes["dilations"] = call.perAxis("dilation", rank, {1});
    else
        attributes["count_include_pad"] = call.integer("count_include_pad", 1);
    return {call.emit.op(takesMaximum ? "MaxPool" : "AveragePool", {call.self()}, attributes)};
}

Values emitAdaptivePool(Call& call) {
    const Shape extents = call.perAxis("output_size", spatialRank(call), {});
    return {adaptivePool(call.emit, call.self(), extents, call.op.find("max") != std::string::npos)};
}

/// Where a scale leads to the same size, or to twice the size for the nearest element, PyTorch computes as if
/// it were 1 or 2, though not in every gradient. It also rounds the size down in double precision, and ONNX
/// in single.
void requirePlainScale(int64_t extent, double scale, bool takesNearest) {
    const auto before = static_cast<double>(extent);
    const double after = std::floor(before * scale);
    const bool takesShortcut = after == before || (takesNearest && after == 2 * before);
    if ((takesShortcut && after != before * scale) ||
        after != std::floor(static_cast<float>(extent) * static_cast<float>(scale)))
        refuse("Runtimes disagree on a scale of {} for an axis of {}. Export it with a size.", scale, extent);
}

Values emitUpsample(Call& call) {
    const size_t rank = spatialRank(call);
    const bool takesNearest = call.op.find("nearest") != std::string::npos;
    formats::Attributes attributes{{"coordinate_transformation_mode", "asymmetric"},
                                   {"nearest_mode", "floor"}};
    if (!takesNearest)
        attributes = {
            {"mode", call.op.find("cubic") == std::string::npos ? "linear" : "cubic"},
            {"coordinate_transformation_mode", call.flag("align_corners") ? "align_corners" : "half_pixel"}};
    if (call.op.ends_with("_aa")) {
        if (call.flag("align_corners"))
            refuse("Antialiasing together with align_corners is not supported.");
        // These are Pillow's filters.
        attributes.insert(
            {{"antialias", int64_t{1}}, {"exclude_outside", int64_t{1}}, {"cubic_coeff_a", -0.5F}});
    }
    if (call.has("output_size")) {
        Shape sizes = call.perAxis("output_size", rank, {});
        sizes.insert(sizes.begin(), {call.shape()[0], call.shape()[1]});
        return {call.emit.op("Resize", {call.self(), "", "", call.emit.integers(sizes)}, attributes)};
    }
    auto scales = call.arguments.at("scale_factors").get<std::vector<double>>();
    for (size_t axis = 0; axis < rank; ++axis)
        requirePlainScale(call.shape()[axis + 2], scales.at(axis), takesNearest);
    scales.insert(scales.begin(), {1, 1});
    return {call.emit.op("Resize", {call.self(), "", call.emit.constant({{std::ssize(scales)}, scales})},
                         attributes)};
}

Values emitAttention(Call& call) {
    if (call.real("dropout_p", 0) != 0)
        refuse("It was exported in training mode. Call model.eval() first.");
    if (call.emit.shape(call.tensor("query")).size() != 4)
        refuse("It needs a batch, heads, tokens and features.");
    formats::Attributes attributes{{"is_causal", call.integer("is_causal", 0)}};
    if (call.has("scale"))
        attributes["scale"] = call.real("scale", 1);
    const std::string mask = call.optionalTensor("attn_mask");
    return {call.emit.op("Attention", {call.tensor("query"), call.tensor("key"), call.tensor("value"), mask},
                         attributes)};
}

Values emitDropout(Call& call) {
    const float ratio = call.real("p", 0);
    if (ratio > 0)
        call.requireInference("train");
    call.ignore("train");
    return {call.op == "dropout" ? call.emit.dropout(call.self(), ratio) : call.self()};
}

/// Pools one axis. Each window runs from the floor of its start to the ceiling of its end, so they may
/// overlap.
std::string adaptivePoolAlong(formats::Emitter& emit, const std::string& value, int64_t axis, int64_t extent,
                              bool takesMaximum) {
    const int64_t size = emit.shape(value).at(static_cast<size_t>(axis));
    if (size == extent)
        return value;
    Values windows;
    for (int64_t index = 0; index < extent; ++index) {
        const std::string window =
            emit.slice(value, axis, index * size / extent, ((index + 1) * size + extent - 1) / extent);
        windows.push_back(
            emit.op(takesMaximum ? "ReduceMax" : "ReduceMean", {window, emit.integers({axis})}));
    }
    return emit.op("Concat", windows, {{"axis", axis}});
}

} // namespace

std::string adaptivePool(formats::Emitter& emit, std::string value, const Shape& extents, bool takesMaximum) {
    if (std::ranges::min(extents) < 1)
        refuse("It can't pool to {}.", describe(extents));
    if (std::ranges::max(extents) == 1)
        return emit.op(takesMaximum ? "GlobalMaxPool" : "GlobalAveragePool", {value});
    for (size_t index = 0; index < extents.size(); ++index)
        value = adaptivePoolAlong(emit, value, static_cast<int64_t>(index) + 2, extents[index], takesMaximum);
    return value;
}

void addLayerOperators(Operators& table) {
    addOperator(table, "conv1d conv2d convolution", {emitConvolution});
    addOperator(table, "linear", {emitLinear});
    addOperator(table, "addmm", {emitAddmm});
    addOperator(table, "matmul mm bmm", {emitMatrixProduct});
    addOperator(table, "baddbmm", {emitAddBatchProduct});
    addOperator(table, "einsum", {emitEinsum});
    addOperator(table, "_weight_norm", {emitWeightNorm});
    addOperator(table, "rms_norm", {emitRmsNorm});
    addOperator(table, "batch_norm _native_batch_norm_legit_no_training", {emitBatchNorm});
    addOperator(table, "instance_norm", {emitInstanceNorm});
    addOperator(table, "layer_norm native_layer_norm", {emitLayerNorm});
    addOperator(table, "group_norm native_group_norm", {emitGroupNorm});
    addOperator(table, "max_pool1d max_pool2d max_pool2d_with_indices avg_pool1d avg_pool2d", {emitPool});
    addOperator(table,
                "adaptive_avg_pool1d adaptive_avg_pool2d _adaptive_avg_pool2d adaptive_max_pool1d "
                "adaptive_max_pool2d",
                {emitAdaptivePool});
    addOperator(
        table,
        "upsample_nearest1d upsample_nearest2d upsample_linear1d upsample_bilinear2d upsample_bicubic2d "
        "_upsample_bilinear2d_aa _upsample_bicubic2d_aa",
        {emitUpsample});
    addOperator(table, "scaled_dot_product_attention", {emitAttention});
    addOperator(table, "dropout feature_dropout alpha_dropout", {.emit = emitDropout, .isView = true});
}

} // namespace jostle::pytorch
