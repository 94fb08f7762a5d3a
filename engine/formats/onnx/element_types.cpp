#include "formats/onnx/element_types.h"

#include "core/error.h"
#include "formats/consumption.h"

#include <onnx/onnx_pb.h>

namespace jostle::onnxformat {

using onnx::TensorProto;

ElementTypes::ElementTypes(const Source& source) : source_(source) {
    for (const SourceInput& input : source.inputs)
        types_[input.name] = input.type;
}

void ElementTypes::declare(const SourceNode& node) {
    const int64_t type = ofFirstOutput(node);
    for (const std::string& output : node.outputs)
        if (!output.empty())
            types_[output] = type;
    if (node.op == "DynamicQuantizeLinear" && node.outputs.size() > 1)
        types_[node.outputs[1]] = TensorProto::FLOAT;
}

int64_t ElementTypes::of(const std::string& value) const {
    if (const auto known = types_.find(value); known != types_.end())
        return known->second;
    const auto stored = source_.tensors.find(value);
    const auto* constant = stored == source_.tensors.end() ? nullptr : std::get_if<Constant>(&stored->second);
    if (constant == nullptr || !constant->integral)
        return TensorProto::FLOAT;
    return constant->type == TensorProto::UNDEFINED ? int64_t{TensorProto::INT64} : constant->type;
}

int64_t ElementTypes::ofFirstOutput(const SourceNode& node) const {
    const auto isOneOf = [&](std::string_view ops) { return formats::isListed(node.op, ops); };
    const auto ofInput = [&](size_t index, int64_t otherwise = TensorProto::FLOAT) {
        return node.hasInput(index) ? of(node.inputs[index]) : otherwise;
    };
    if (node.op == "Cast")
        return node.integer("to");
    if (isOneOf("CastLike Where ConstantOfShape com.microsoft.QLinearConcat"))
        return ofInput(1);
    if (isOneOf("Shape Size"))
        return TensorProto::INT64;
    if (isOneOf("Equal Less Greater"))
        return TensorProto::BOOL;
    if (isOneOf("ConvInteger MatMulInteger"))
        return TensorProto::INT32;
    if (node.op.ends_with("DequantizeLinear"))
        return TensorProto::FLOAT;
    if (node.op.ends_with("QuantizeLinear")) {
        const int64_t stated = node.integer("output_dtype");
        return ofInput(2, stated == TensorProto::UNDEFINED ? int64_t{TensorProto::UINT8} : stated);
    }
    if (isOneOf("QLinearConv QLinearMatMul"))
        return ofInput(7, ofInput(0));
    if (node.op == "com.microsoft.QGemm" && !node.hasInput(7))
        return TensorProto::FLOAT;
    return ofInput(0);
}

bool isFloatType(int64_t type) {
    return type == TensorProto::FLOAT || type == TensorProto::FLOAT16 || type == TensorProto::DOUBLE ||
           type == TensorProto::BFLOAT16;
}

bool isBoolType(int64_t type) {
    return type == TensorProto::BOOL;
}

bool isByteType(int64_t type) {
    return type == TensorProto::UINT8 || type == TensorProto::INT8;
}

bool isSignedByteType(int64_t type) {
    return type == TensorProto::INT8;
}

bool isLevelType(int64_t type) {
    return isByteType(type) || type == TensorProto::UINT16 || type == TensorProto::INT16;
}

std::pair<float, float> levelRange(int64_t type) {
    switch (type) {
    case TensorProto::UINT8:
        return {0, UINT8_MAX};
    case TensorProto::INT8:
        return {INT8_MIN, INT8_MAX};
    case TensorProto::UINT16:
        return {0, UINT16_MAX};
    case TensorProto::INT16:
        return {INT16_MIN, INT16_MAX};
    default:
        refuse("Only whole numbers of 8 or 16 bits are supported as levels.");
    }
}

} // namespace jostle::onnxformat
