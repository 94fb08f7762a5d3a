#include "formats/tflite/operators.h"

#include "formats/consumption.h"
#include "formats/tensorflow/operations.h"
#include "formats/tensorflow/signatures.h"

#include <algorithm>

namespace jostle::tflite {
namespace {

using Results = std::vector<std::string>;

std::string withActivation(OperatorCall& call, const std::string& value, schema::Activation activation) {
    if (activation == schema::Activation::NONE)
        return value;
    return call.last.map(value, [&](const std::string& each) {
        switch (activation) {
        case schema::Activation::RELU:
            return call.emit.activate("relu", each);
        case schema::Activation::RELU6:
            return call.emit.activate("relu6", each);
        case schema::Activation::RELU_N1_TO_1:
            return call.emit.op("Clip", {each}, {{"min", -1.0F}, {"max", 1.0F}});
        default:
            refuse("Its merged activation {} is not supported.", schema::EnumNameActivation(activation));
        }
    });
}

std::string withBias(OperatorCall& call, const std::string& value) {
    const bool hasBias = call.inputs.size() > 2 && !call.inputs[2].empty();
    return hasBias ? call.last.binary("Add", value, call.input(2)) : value;
}

/// A kernel is stored as outputs × window × inputs, and a depthwise one as 1 × window × outputs.
template <class Options>
Results convolutionOperator(OperatorCall& call) {
    const auto options = call.options<Options>();
    const Shape input = call.emit.shape(call.input());
    const Shape stored = call.emit.shape(call.input(1));
    if (input.size() != 4 || stored.size() != 4)
        refuse("It needs a batch of images, and a kernel of four axes.");
    const bool depthwise = call.name == "DEPTHWISE_CONV_2D";
    const std::string kernel =
        call.emit.transpose(call.input(1), depthwise ? Shape{3, 0, 1, 2} : Shape{0, 3, 1, 2});
    const std::string sums =
        call.emit.op("Conv", {call.last.toFirst(call.input()), kernel},
                     {{"strides", Shape{options.stride_h, options.stride_w}},
                      {"dilations", Shape{options.dilation_h, options.dilation_w}},
                      {"auto_pad", options.padding == schema::Padding::SAME ? "SAME_UPPER" : "VALID"},
                      {"group", input[3] / std::max<int64_t>(call.emit.shape(kernel)[1], 1)}});
    return {withActivation(call, withBias(call, call.last.toLast(sums)), options.activation)};
}

Results fullyConnected(OperatorCall& call) {
    const auto options = call.options<schema::FullyConnectedOptions>();
    const Shape kernel = call.emit.shape(call.input(1));
    if (options.weights_format != 0 || kernel.size() != 2)
        refuse("Its kernel must be a plain matrix, and not shuffled.");
    const std::string rows =
        options.keep_num_dims ? call.input() : call.emit.reshape(call.input(), {-1, kernel[1]});
    const std::string sums = call.emit.op("MatMul", {rows, call.emit.transpose(call.input(1), {1, 0})});
    return {withActivation(call, withBias(call, sums), options.activation)};
}

Results poolOperator(OperatorCall& call) {
    const auto options = call.options<schema::Pool2DOptions>();
    const std::string pooled = call.last.pool(
        call.name == "MAX_POOL_2D" ? "MaxPool" : "AveragePool", call.input(),
        {options.filter_height, options.filter_width},
        {.strides = {options.stride_h, options.stride_w}, .same = options.padding == schema::Padding::SAME});
    return {withActivation(call, pooled, options.activation)};
}

Results softmaxOperator(OperatorCall& call) {
    const float beta = call.options<schema::SoftmaxOptions>().beta;
    const std::string logits =
        beta == 1 ? call.input() : call.emit.op("Mul", {call.input(), call.emit.scalar(beta)});
    return {call.emit.op("Softmax", {logits})};
}

Results l2Normalisation(OperatorCall& call) {
    const std::string length = call.emit.op("ReduceL2", {call.input(), call.emit.integers({-1})});
    const std::string unit =
        call.emit.op("Div", {call.input(), call.emit.op("Clip", {length}, {{"min", 1e-6F}})});
    return {withActivation(call, unit, call.options<schema::L2NormOptions>().activation)};
}

Results reshapeOperator(OperatorCall& call) {
    // The shape is an option in early files, which may have a second input that means nothing.
    if (call.inputs.size() > 1 && !call.inputs[1].empty() && call.emit.shape(call.input(1)).size() == 1)
        return {call.emit.op("Reshape", {call.input(), call.input(1)})};
    const std::vector<int32_t> shape = call.options<schema::ReshapeOptions>().new_shape;
    return {call.emit.reshape(call.input(), {shape.begin(), shape.end()})};
}

Results concatenation(OperatorCall& call) {
    const auto options = call.options<schema::ConcatenationOptions>();
    Results parts = call.inputs;
    std::erase_if(parts, [&](const std::string& part) { return elementCount(call.emit.shape(part)) == 0; });
    if (parts.empty())
        refuse("It has nothing to join.");
    return {withActivation(call, call.last.concat(parts, options.axis), options.activation)};
}

/// A loop puts each step's result between two slices of a list, of which one is empty at either end.
Results sliceOperator(OperatorCall& call) {
    const Shape shape = call.emit.shape(call.input());
    const Shape begins = call.emit.fixed(call.input(1)).integers();
    Shape sizes = call.emit.fixed(call.input(2)).integers();
    if (begins.size() != shape.size() || sizes.size() != shape.size())
        refuse("It needs a start and a size for each axis.");
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (sizes[axis] < 0)
            sizes[axis] = shape[axis] - begins[axis];
    if (elementCount(sizes) == 0)
        return {call.emit.constant({sizes, {}})};
    std::string value = call.input();
    for (size_t axis = 0; axis < shape.size(); ++axis)
        value = call.emit.slice(value, static_cast<int64_t>(axis), begins[axis], begins[axis] + sizes[axis]);
    return {value};
}

Results gatherOperator(OperatorCall& call) {
    const auto options = call.options<schema::GatherOptions>();
    if (options.batch_dims != 0)
        refuse("Its option batch_dims is supported only as 0.");
    return {call.emit.op("Gather", call.inputs, {{"axis", int64_t{options.axis}}})};
}

Results activationOperator(OperatorCall& call) {
    if (call.name == "RELU_N1_TO_1")
        return {withActivation(call, call.input(), schema::Activation::RELU_N1_TO_1)};
    return {call.last.map(call.input(), [&](const std::string& each) {
        if (call.name == "RELU_0_TO_1")
            return call.emit.op("Clip", {each}, {{"min", 0.0F}, {"max", 1.0F}});
        if (call.name == "HARD_SWISH")
            return call.emit.activate("hard_swish", each);
        return call.emit.activate(call.options<schema::GeluOptions>().approximate ? "gelu_new" : "gelu",
                                  each);
    })};
}

/// Quantised values are real numbers here already, and the reader rounds each output to its own levels.
Results passOn(OperatorCall& call) {
    return {call.input()};
}

struct OwnOperator {
    Results (*emit)(OperatorCall&);
    size_t mostInputs;
};

/// The ops that TensorFlow doesn't have in the same form.
const std::map<std::string, OwnOperator>& ownOperators() {
    static const std::map<std::string, OwnOperator> ops = {
        {"CONV_2D", {convolutionOperator<schema::Conv2DOptions>, 3}},
        {"DEPTHWISE_CONV_2D", {convolutionOperator<schema::DepthwiseConv2DOptions>, 3}},
        {"FULLY_CONNECTED", {fullyConnected, 3}},
        {"AVERAGE_POOL_2D", {poolOperator, 1}},
        {"MAX_POOL_2D", {poolOperator, 1}},
        {"SOFTMAX", {softmaxOperator, 1}},
        {"L2_NORMALIZATION", {l2Normalisation, 1}},
        {"RESHAPE", {reshapeOperator, 2}},
        {"CONCATENATION", {concatenation, SIZE_MAX}},
        {"SLICE", {sliceOperator, 3}},
        {"UNIDIRECTIONAL_SEQUENCE_LSTM", {sequenceLstm, 24}},
        {"GATHER", {gatherOperator, 2}},
        {"GELU", {activationOperator, 1}},
        {"HARD_SWISH", {activationOperator, 1}},
        {"RELU_0_TO_1", {activationOperator, 1}},
        {"RELU_N1_TO_1", {activationOperator, 1}},
        {"QUANTIZE", {passOn, 1}},
        {"DEQUANTIZE", {passOn, 1}}};
    return ops;
}

/// The ops that have the inputs and the meaning of one of TensorFlow's.
const std::map<std::string, std::string>& tensorFlowOperators() {
    static const std::map<std::string, std::string> ops = {
        {"ABS", "Abs"},
        {"ADD", "Add"},
        {"ADD_N", "AddN"},
        {"BATCH_MATMUL", "BatchMatMulV2"},
        {"BATCH_TO_SPACE_ND", "BatchToSpaceND"},
        {"BROADCAST_TO", "BroadcastTo"},
        {"CAST", "Cast"},
        {"DIV", "Div"},
        {"ELU", "Elu"},
        {"EXP", "Exp"},
        {"EXPAND_DIMS", "ExpandDims"},
        {"FILL", "Fill"},
        {"FLOOR_DIV", "FloorDiv"},
        {"FLOOR_MOD", "FloorMod"},
        {"LEAKY_RELU", "LeakyRelu"},
        {"LESS", "Less"},
        {"LOCAL_RESPONSE_NORMALIZATION", "LRN"},
        {"LOG", "Log"},
        {"LOGICAL_AND", "LogicalAnd"},
        {"LOGISTIC", "Sigmoid"},
        {"LOG_SOFTMAX", "LogSoftmax"},
        {"MAXIMUM", "Maximum"},
        {"MEAN", "Mean"},
        {"MINIMUM", "Minimum"},
        {"MIRROR_PAD", "MirrorPad"},
        {"MUL", "Mul"},
        {"NEG", "Neg"},
        {"PACK", "Pack"},
        {"PAD", "Pad"},
        {"PADV2", "PadV2"},
        {"POW", "Pow"},
        {"PRELU", "Prelu"},
        {"RANGE", "Range"},
        {"REDUCE_MAX", "Max"},
        {"REDUCE_MIN", "Min"},
        {"REDUCE_PROD", "Prod"},
        {"RELU", "Relu"},
        {"RELU6", "Relu6"},
        {"RESIZE_BILINEAR", "ResizeBilinear"},
        {"RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"},
        {"REVERSE_V2", "ReverseV2"},
        {"RSQRT", "Rsqrt"},
        {"SHAPE", "Shape"},

        {"SPACE_TO_BATCH_ND", "SpaceToBatchND"},
        {"SPLIT", "Split"},
        {"SPLIT_V", "SplitV"},
        {"SQRT", "Sqrt"},
        {"SQUARE", "Square"},
        {"SQUARED_DIFFERENCE", "SquaredDifference"},
        {"SQUEEZE", "Squeeze"},
        {"STRIDED_SLICE", "StridedSlice"},
        {"SUB", "Sub"},
        {"SUM", "Sum"},
        {"TANH", "Tanh"},
        {"TILE", "Tile"},
        {"TRANSPOSE", "Transpose"},
        {"UNPACK", "Unpack"},
        {"ZEROS_LIKE", "ZerosLike"}};
    return ops;
}

/// TensorFlow's translations only ask whether a type holds real numbers, booleans or whole numbers.
tensorflow::DataType kindOfNumbers(const OperatorCall& call, const flatbuffers::Vector<int32_t>* tensors) {
    const schema::Tensor& first = call.file.tensor(integersIn(tensors).at(0));
    if (holdsFloats(first) || levelsOf(first))
        return tensorflow::DT_FLOAT;
    return first.type() == schema::TensorType::BOOL ? tensorflow::DT_BOOL : tensorflow::DT_INT32;
}

/// The node that TensorFlow would have for the op, with its options as attributes.
tensorflow::NodeDef asTensorFlowNode(const OperatorCall& call) {
    tensorflow::NodeDef node;
    node.set_op(tensorFlowOperators().at(call.name));
    node.mutable_input()->Add(call.inputs.begin(), call.inputs.end());
    auto& attributes = *node.mutable_attr();
    attributes["T"].set_type(kindOfNumbers(call, call.op.outputs()));
    const auto setResizing = [&](const auto& options) {
        attributes["align_corners"].set_b(options.align_corners);
        attributes["half_pixel_centers"].set_b(options.half_pixel_centers);
    };
    const auto isOneOf = [&](std::string_view names) { return formats::isListed(call.name, names); };
    if (isOneOf("MEAN SUM REDUCE_*")) {
        attributes["keep_dims"].set_b(call.options<schema::ReducerOptions>().keep_dims);
    } else if (isOneOf("SPLIT SPLIT_V")) {
        attributes["num_split"].set_i(std::ssize(integersIn(call.op.outputs())));
    } else if (call.name == "BATCH_MATMUL") {
        attributes["adj_x"].set_b(call.options<schema::BatchMatMulOptions>().adj_x);
        attributes["adj_y"].set_b(call.options<schema::BatchMatMulOptions>().adj_y);
    } else if (call.name == "CAST") {
        attributes["SrcT"].set_type(kindOfNumbers(call, call.op.inputs()));
        attributes["DstT"].set_type(kindOfNumbers(call, call.op.outputs()));
    } else if (call.name == "LEAKY_RELU") {
        attributes["alpha"].set_f(call.options<schema::LeakyReluOptions>().alpha);
    } else if (call.name == "LOCAL_RESPONSE_NORMALIZATION") {
        const auto options = call.options<schema::LocalResponseNormalizationOptions>();
        attributes["depth_radius"].set_i(options.radius);
        attributes["bias"].set_f(options.bias);
        attributes["alpha"].set_f(options.alpha);
        attributes["beta"].set_f(options.beta);
    } else if (call.name == "MIRROR_PAD") {
        attributes["mode"].set_s(call.options<schema::MirrorPadOptions>().mode == 0 ? "REFLECT"
                                                                                    : "SYMMETRIC");
    } else if (call.name == "PACK") {
        attributes["axis"].set_i(call.options<schema::PackOptions>().axis);
    } else if (call.name == "UNPACK") {
        attributes["axis"].set_i(call.options<schema::UnpackOptions>().axis);
    } else if (call.name == "RESIZE_BILINEAR") {
        setResizing(call.options<schema::ResizeBilinearOptions>());
    } else if (call.name == "RESIZE_NEAREST_NEIGHBOR") {
        setResizing(call.options<schema::ResizeNearestNeighborOptions>());
    } else if (call.name == "SQUEEZE") {
        const std::vector<int32_t> axes = call.options<schema::SqueezeOptions>().squeeze_dims;
        attributes["squeeze_dims"].mutable_list()->mutable_i()->Add(axes.begin(), axes.end());
    } else if (call.name == "STRIDED_SLICE") {
        const auto options = call.options<schema::StridedSliceOptions>();
        if (options.offset)
            refuse("Its option offset is not supported.");
        attributes["begin_mask"].set_i(options.begin_mask);
        attributes["end_mask"].set_i(options.end_mask);
        attributes["ellipsis_mask"].set_i(options.ellipsis_mask);
        attributes["new_axis_mask"].set_i(options.new_axis_mask);
        attributes["shrink_axis_mask"].set_i(options.shrink_axis_mask);
    }
    return node;
}

schema::Activation activationOfArithmetic(const OperatorCall& call) {
    if (call.name == "ADD")
        return call.options<schema::AddOptions>().activation;
    if (call.name == "SUB")
        return call.options<schema::SubOptions>().activation;
    if (call.name == "MUL")
        return call.options<schema::MulOptions>().activation;
    return call.name == "DIV" ? call.options<schema::DivOptions>().activation : schema::Activation::NONE;
}

} // namespace

const std::string& OperatorCall::input(size_t index) const {
    if (index >= inputs.size() || inputs[index].empty())
        refuse("Its input {} is missing.", index + 1);
    return inputs[index];
}

bool isSupportedOperator(const std::string& name) {
    return ownOperators().contains(name) || tensorFlowOperators().contains(name);
}

std::vector<std::string> emitOperator(OperatorCall& call) {
    if (const auto own = ownOperators().find(call.name); own != ownOperators().end()) {
        if (call.inputs.size() > own->second.mostInputs)
            refuse("It has {} inputs, and Jostle reads only {}.", call.inputs.size(), own->second.mostInputs);
        return own->second.emit(call);
    }
    const tensorflow::NodeDef node = asTensorFlowNode(call);
    tensorflow::requireConsumed(node);
    tensorflow::Operation operation{call.emit, call.last, node, call.inputs};
    Results results = tensorflow::translationOf(node.op())(operation);
    results.at(0) = withActivation(call, results.at(0), activationOfArithmetic(call));
    return results;
}

} // namespace jostle::tflite
