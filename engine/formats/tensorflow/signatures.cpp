#include "formats/tensorflow/signatures.h"

#include "formats/consumption.h"

#include <algorithm>

namespace jostle::tensorflow {
namespace {

using formats::anyNumber;

/// Each row has the ops, their most inputs, the consumed attributes and the harmless ones. An attribute is
/// harmless if it counts the inputs, chooses a kernel, or concerns only training or a merged op that is
/// refused.
const std::vector<formats::Signature>& tensorFlowSignatures() {
    static const std::vector<formats::Signature> table = {
        {"Identity IdentityN StopGradient Snapshot ReadVariableOp CheckNumerics EnsureShape PreventGradient",
         anyNumber, "", "*"},
        {"Conv2D DepthwiseConv2dNative", 2, "data_format dilations explicit_paddings padding strides",
         "use_cudnn_on_gpu"},
        {"_FusedConv2D FusedDepthwiseConv2dNative", anyNumber,
         "data_format dilations explicit_paddings filter_format fused_ops leakyrelu_alpha padding strides",
         "epsilon num_args num_host_args use_cudnn_on_gpu"},
        {"MatMul", 2, "transpose_a transpose_b", "grad_a grad_b"},
        {"BatchMatMul BatchMatMulV2", 2, "adj_x adj_y", "grad_x grad_y"},
        {"_FusedMatMul", anyNumber, "fused_ops leakyrelu_alpha transpose_a transpose_b",
         "epsilon grad_a grad_b num_args"},
        {"FusedBatchNorm*", 5, "data_format epsilon is_training", "exponential_avg_factor"},
        {"LRN", 1, "alpha beta bias depth_radius"},
        {"BiasAdd BiasAddV1", 2, "data_format"},
        {"MaxPool AvgPool", 1, "data_format explicit_paddings ksize padding strides"},
        {"LeakyRelu", 1, "alpha"},
        {"Add AddV2 Sub Mul RealDiv Div FloorDiv FloorMod Maximum Minimum Pow Prelu Less Greater "
         "SquaredDifference Reshape Tile BroadcastTo Transpose ExpandDims Fill Pad",
         2},
        {"DivNoNan ReverseV2 LogicalAnd GreaterEqual LessEqual", 2},
        {"Einsum", 2, "equation"},
        {"ResizeBilinear ResizeBicubic ResizeNearestNeighbor", 2, "align_corners half_pixel_centers"},
        {"TensorList*", 3, "", "element_dtype num_elements resize_if_index_out_of_bounds shape_type"},
        {"Equal", 2, "", "incompatible_shape_error"},
        {"AddN Concat ConcatV2", anyNumber},
        {"Range ClipByValue PadV2 Slice SpaceToBatchND BatchToSpaceND", 3},
        {"Mean Sum Max Min Prod All", 2, "keep_dims"},
        {"MirrorPad", 2, "mode"},
        {"StridedSlice", 4, "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask"},
        {"Split", 2, "num_split"},
        {"SplitV", 3, "num_split"},
        {"Unpack", 1, "axis", "num"},
        {"Pack", anyNumber, "axis"},
        {"Cast", 1, "DstT SrcT", "Truncate"},
        {"Squeeze", 1, "squeeze_dims"},
        {"Gather", 2, "", "validate_indices"},
        {"GatherV2", 3, "batch_dims"}};
    return table;
}

/// These state the types and the number of the inputs. A leading underscore marks a note of the runtime's.
constexpr std::string_view typeAttributes =
    "_* N T U Index TArgs Taxis Tblock_shape Tcrops Tdim Tidx Tindices Tlen Tmultiples Tpaddings Tparams "
    "Tperm Tshape index_type "
    "out_type";

void requireOneOf(const NodeDef& node, const std::string& name, std::string_view known) {
    const std::string& value = attribute(node, name).s();
    if (!value.empty() && !formats::isListed(value, known))
        refuse("Its {} \"{}\" is not supported.", name, value);
}

/// A window's attribute has `each` entries for every axis. Those of the batch and the channels must be
/// `plain`.
void requireSpatial(const NodeDef& node, const std::string& name, int each, int64_t plain) {
    const auto& list = attribute(node, name).list().i();
    if (list.empty())
        return;
    if (list.size() != 4 * each)
        refuse("Its {} must be {} numbers.", name, 4 * each);
    const int channels = attribute(node, "data_format").s() == "NCHW" ? 1 : 3;
    for (const int axis : {0, channels})
        for (int entry = axis * each; entry < (axis + 1) * each; ++entry)
            if (list[entry] != plain)
                refuse("Its attribute \"{}\" spans the batch or the channels. Only pooling and convolution "
                       "over the height and the width are supported.",
                       name);
}

} // namespace

void requireConsumed(const NodeDef& node) {
    std::vector<std::string> attributes;
    for (const auto& entry : node.attr())
        if (!formats::isListed(entry.first, typeAttributes))
            attributes.push_back(entry.first);
    // The map has no order, and the message should be the same each time.
    std::ranges::sort(attributes);
    formats::requireConsumed(tensorFlowSignatures(), node.op(), dataInputs(node).size(), attributes);

    requireOneOf(node, "data_format", "NHWC NCHW NDHWC");
    requireOneOf(node, "filter_format", "HWIO");
    requireOneOf(node, "padding", "SAME VALID EXPLICIT");
    requireOneOf(node, "mode", "REFLECT");
    for (const char* name : {"ksize", "strides", "dilations"})
        requireSpatial(node, name, 1, 1);
    requireSpatial(node, "explicit_paddings", 2, 0);
    if (attribute(node, "batch_dims").i() != 0)
        refuse("Its attribute \"batch_dims\" is supported only as 0.");
}

} // namespace jostle::tensorflow
