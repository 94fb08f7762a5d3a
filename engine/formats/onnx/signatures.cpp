#include "formats/onnx/signatures.h"

#include "core/error.h"
#include "formats/consumption.h"

#include <algorithm>

namespace jostle::onnxformat {
namespace {

using formats::anyNumber;

/// Each row has the ops, their most inputs, the consumed attributes and the harmless ones. An attribute is
/// harmless if it repeats a tensor's shape, sets a precision, or concerns an output or a type that is
/// refused.
const std::vector<formats::Signature>& onnxSignatures() {
    constexpr std::string_view convolution = "auto_pad dilations group pads strides";
    constexpr std::string_view average =
        "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides";
    static const std::vector<formats::Signature> table = {
        {"Conv", 3, convolution, "kernel_shape"},
        {"Gemm", 3, "alpha beta transA transB"},
        {"Attention", 7,
         "is_causal kv_num_heads q_num_heads scale softcap left_window_size right_window_size",
         "qk_matmul_output_mode softmax_precision"},
        {"BatchNormalization", 5, "epsilon momentum training_mode is_test", "spatial"},
        {"LayerNormalization", 3, "axis epsilon", "stash_type"},
        {"InstanceNormalization", 3, "epsilon"},
        {"GroupNormalization", 3, "epsilon num_groups", "stash_type"},
        {"RNN", 6, "activation_alpha activation_beta activations direction layout", "hidden_size"},
        {"GRU", 6, "activation_alpha activation_beta activations direction layout linear_before_reset",
         "hidden_size"},
        {"LSTM", 8, "activation_alpha activation_beta activations direction input_forget layout",
         "hidden_size"},
        {"Resize", 4,
         "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
         "keep_aspect_ratio_policy mode nearest_mode",
         "extrapolation_value"},
        {"Upsample", 2, "mode scales"},
        {"Einsum", 2, "equation"},
        {"ai.onnx.ml.LinearClassifier", 1,
         "classlabels_ints classlabels_strings coefficients intercepts post_transform", "multi_class"},
        {"ai.onnx.ml.Scaler", 1, "offset scale"},
        {"ai.onnx.ml.Normalizer", 1, "norm"},
        {"LRN", 1, "alpha beta bias size"},
        {"Dropout", 3, "ratio is_test", "seed"},
        {"MaxPool", 1, "auto_pad ceil_mode dilations kernel_shape pads strides", "storage_order"},
        {"AveragePool", 1, average},
        {"Reduce*", 2, "axes keepdims noop_with_empty_axes"},
        {"LeakyRelu Elu Swish", 1, "alpha"},
        {"Selu", 1, "alpha gamma"},
        {"HardSigmoid", 1, "alpha beta"},
        {"Gelu", 1, "approximate"},
        {"Clip", 3, "min max"},
        {"Softmax LogSoftmax Flatten", 1, "axis"},
        {"Add Sub Mul Div Pow MatMul PRelu Expand Tile Equal Less Greater", 2},
        {"Sum Mean Max Min", anyNumber},
        {"Mod", 2, "fmod"},
        {"Where", 3},
        {"ScatterND", 3, "reduction"},
        {"Range", 3, "", "stash_type"},
        {"Cast", 1, "to", "round_mode saturate"},
        {"CastLike", 2, "", "round_mode saturate"},
        {"Reshape", 2, "allowzero"},
        {"Squeeze Unsqueeze", 2, "axes"},
        {"Transpose", 1, "perm"},
        {"Concat", anyNumber, "axis"},
        {"Split", 2, "axis split", "num_outputs"},
        {"Slice", 5, "axes ends starts"},
        {"Gather", 2, "axis"},
        {"Pad", 4, "mode pads value"},
        {"Shape", 1, "start end"},
        {"ConstantOfShape", 2},
        {"QuantizeLinear DequantizeLinear com.microsoft.*uantizeLinear", 3, "axis block_size output_dtype",
         "precision saturate"},
        {"ConvInteger", 4, convolution, "kernel_shape"},
        {"MatMulInteger", 4},
        {"QLinearConv", 9, convolution, "kernel_shape"},
        {"QLinearMatMul com.microsoft.QLinearAdd com.microsoft.QLinearMul", 8},
        {"com.microsoft.QGemm", 9, "alpha transA transB"},
        {"com.microsoft.QLinearConcat", anyNumber, "axis"},
        {"com.microsoft.QLinearAveragePool", 5,
         "auto_pad ceil_mode channels_last count_include_pad dilations kernel_shape pads strides"},
        {"com.microsoft.QLinearGlobalAveragePool", 5, "channels_last"},
        {"com.microsoft.QLinearSigmoid", 5},
        {"com.microsoft.QLinearLeakyRelu", 5, "alpha"},
        {"com.microsoft.QLinearSoftmax", 5, "axis opset"}};
    return table;
}

/// ONNX leaves names with two underscores to tools, and "consumed_inputs" was a hint about memory.
bool isNoteForTools(const std::string& attribute) {
    return attribute.starts_with("__") || attribute == "consumed_inputs";
}

} // namespace

void requireConsumed(const SourceNode& node) {
    // Only these attributes are read as lists of real numbers or of texts.
    const auto isReadAsList = [&](const std::string& name) {
        return formats::isListed(name,
                                 "activation* classlabels_strings coefficients intercepts offset scales") ||
               (name == "scale" && node.op == "ai.onnx.ml.Scaler");
    };
    std::vector<std::string> attributes;
    attributes.reserve(node.realLists.size() + node.textLists.size());
    for (const auto& [name, values] : node.realLists)
        attributes.push_back(name);
    for (const auto& [name, values] : node.textLists)
        attributes.push_back(name);
    std::vector<std::string> unread = node.unreadAttributes;
    std::ranges::remove_copy_if(attributes, std::back_inserter(unread), isReadAsList);
    std::erase_if(attributes, isNoteForTools);
    for (const std::string& name : unread)
        if (!isNoteForTools(name))
            refuse("Its attribute \"{}\" is of a type that is not supported.", name);
    for (const auto& [name, value] : node.attributes)
        if (!isNoteForTools(name))
            attributes.push_back(name);
    size_t inputs = node.inputs.size();
    while (inputs > 0 && !node.hasInput(inputs - 1))
        --inputs;
    formats::requireConsumed(onnxSignatures(), node.op, inputs, attributes);
}

} // namespace jostle::onnxformat
