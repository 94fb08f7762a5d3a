#include "formats/onnx/source.h"

#include "core/error.h"
#include "core/limits.h"
#include "formats/onnx/element_types.h"
#include "io/binary_numbers.h"
#include "io/files.h"
#include "io/text.h"

#include <onnx/onnx_pb.h>

#include <filesystem>

namespace jostle::onnxformat {
namespace fs = std::filesystem;
namespace {

using Proto = onnx::TensorProto;

NumberType numberTypeOf(const Proto& tensor) {
    static const std::map<int, NumberType> types = {
        {Proto::FLOAT, NumberType::Float32},  {Proto::FLOAT16, NumberType::Float16},
        {Proto::DOUBLE, NumberType::Float64}, {Proto::BFLOAT16, NumberType::BFloat16},
        {Proto::INT8, NumberType::Int8},      {Proto::INT16, NumberType::Int16},
        {Proto::INT32, NumberType::Int32},    {Proto::INT64, NumberType::Int64},
        {Proto::UINT8, NumberType::UInt8},    {Proto::UINT16, NumberType::UInt16},
        {Proto::UINT32, NumberType::UInt32},  {Proto::UINT64, NumberType::UInt64},
        {Proto::BOOL, NumberType::UInt8}};
    const auto found = types.find(tensor.data_type());
    if (found == types.end())
        refuse("Its element type (number {}) is not supported.", tensor.data_type());
    return found->second;
}

std::string externalBytes(const Proto& tensor, const std::string& path, uint64_t length) {
    std::string location;
    double offset = 0;
    for (const auto& entry : tensor.external_data()) {
        if (entry.key() == "location")
            location = entry.value();
        else if (entry.key() == "offset")
            offset = parseDecimal(entry.value()).value_or(-1);
    }
    if (offset < 0 || offset > 0x1p53)
        refuse("Its offset in {} is not valid.", location);
    return readFile(companionPath(path, location), static_cast<uint64_t>(offset), length);
}

template <class Number>
std::vector<Number> numbersOf(const Proto& tensor, const std::string& path, uint64_t count) {
    const NumberType type = numberTypeOf(tensor);
    const auto from = [](const auto& field) { return std::vector<Number>(field.begin(), field.end()); };
    if (tensor.data_location() == Proto::EXTERNAL)
        return unpackNumbers<Number>(externalBytes(tensor, path, count * byteWidth(type)), type);
    if (tensor.has_raw_data())
        return unpackNumbers<Number>(tensor.raw_data(), type);
    switch (type) {
    case NumberType::Float32:
        return from(tensor.float_data());
    case NumberType::Float64:
        return from(tensor.double_data());
    case NumberType::Int64:
        return from(tensor.int64_data());
    case NumberType::UInt32:
    case NumberType::UInt64:
        return from(tensor.uint64_data());
    case NumberType::Float16:
    case NumberType::BFloat16: {
        const std::vector<uint16_t> bits(tensor.int32_data().begin(), tensor.int32_data().end());
        return unpackNumbers<Number>({reinterpret_cast<const char*>(bits.data()), 2 * bits.size()}, type);
    }
    default:
        return from(tensor.int32_data());
    }
}

Stored storedOf(const Proto& tensor, const std::string& name, const std::string& path) {
    try {
        const Shape shape(tensor.dims().begin(), tensor.dims().end());
        const auto count = static_cast<size_t>(elementCount(shape));
        const auto checked = [&](auto values) {
            if (values.size() != count)
                refuse("Its shape {} needs {}, but the file holds {}.", describe(shape),
                       counted(count, "value"), values.size());
            return values;
        };
        if (isFloatType(tensor.data_type()))
            return std::make_shared<const Tensor>(
                Tensor{shape, checked(numbersOf<float>(tensor, path, count))});
        return Constant{shape, checked(numbersOf<double>(tensor, path, count)), true, tensor.data_type()};
    } catch (const InputError& error) {
        refuse("The tensor \"{}\" can't be read. {}", name, error.what());
    }
}

Stored constantOf(const onnx::NodeProto& node, const std::string& path) {
    for (const auto& attribute : node.attribute()) {
        const auto& floats = attribute.floats();
        const auto& ints = attribute.ints();
        if (attribute.name() == "value")
            return storedOf(attribute.t(), node.output(0), path);
        if (attribute.name() == "value_float")
            return std::make_shared<const Tensor>(Tensor{{}, {attribute.f()}});
        if (attribute.name() == "value_floats")
            return std::make_shared<const Tensor>(Tensor{{floats.size()}, {floats.begin(), floats.end()}});
        if (attribute.name() == "value_int")
            return Constant{{}, {static_cast<double>(attribute.i())}, true};
        if (attribute.name() == "value_ints")
            return Constant{{ints.size()}, {ints.begin(), ints.end()}, true};
    }
    refuse("The constant \"{}\" is sparse or holds text, which is not supported.", node.output(0));
}

bool isDefaultDomain(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

SourceNode nodeOf(const onnx::NodeProto& proto) {
    SourceNode node;
    node.op = isDefaultDomain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type();
    node.inputs.assign(proto.input().begin(), proto.input().end());
    node.outputs.assign(proto.output().begin(), proto.output().end());
    node.output = node.outputs.front();
    for (const auto& attribute : proto.attribute()) {
        if (attribute.type() == onnx::AttributeProto::INT)
            node.attributes[attribute.name()] = int64_t{attribute.i()};
        else if (attribute.type() == onnx::AttributeProto::FLOAT)
            node.attributes[attribute.name()] = attribute.f();
        else if (attribute.type() == onnx::AttributeProto::STRING)
            node.attributes[attribute.name()] = attribute.s();
        else if (attribute.type() == onnx::AttributeProto::INTS)
            node.attributes[attribute.name()] = Shape(attribute.ints().begin(), attribute.ints().end());
        else if (attribute.type() == onnx::AttributeProto::FLOATS)
            node.realLists[attribute.name()].assign(attribute.floats().begin(), attribute.floats().end());
        else if (attribute.type() == onnx::AttributeProto::STRINGS)
            node.textLists[attribute.name()].assign(attribute.strings().begin(), attribute.strings().end());
        else
            node.unreadAttributes.push_back(attribute.name());
    }
    return node;
}

void addNode(Source& source, const onnx::NodeProto& proto, const std::string& path) {
    if (proto.output().empty())
        refuse("A {} node has no output.", proto.op_type());
    SourceNode node = nodeOf(proto);
    if (node.op == "Constant") {
        source.tensors[node.output] = constantOf(proto, path);
        return;
    }
    // The fill value becomes a second input, so that attributes need no tensors.
    if (node.op == "ConstantOfShape" && !proto.attribute().empty()) {
        node.inputs.push_back(node.output + " (fill)");
        source.tensors[node.inputs.back()] = constantOf(proto, path);
        std::erase(node.unreadAttributes, "value");
    }
    source.nodes.push_back(std::move(node));
}

SourceInput inputOf(const onnx::ValueInfoProto& value) {
    const auto& tensor = value.type().tensor_type();
    if (!tensor.has_shape())
        refuse("Its input \"{}\" has no declared shape.", value.name());
    SourceInput input{value.name(), {}, tensor.elem_type()};
    for (const auto& dimension : tensor.shape().dim())
        input.shape.push_back(dimension.dim_value() > 0 ? dimension.dim_value() : -1);
    return input;
}

} // namespace

std::vector<int64_t> Constant::integers() const {
    std::vector<int64_t> result;
    result.reserve(values.size());
    for (const double value : values)
        result.push_back(value > -0x1p53 ? static_cast<int64_t>(std::min(value, 0x1p53))
                                         : -(int64_t{1} << 53));
    return result;
}

const std::string& SourceNode::input(size_t index) const {
    if (!hasInput(index))
        refuse("Its input {} is missing.", index + 1);
    return inputs[index];
}

std::vector<float> SourceNode::reals(const std::string& name) const {
    return realLists.contains(name) ? realLists.at(name) : std::vector<float>();
}

std::vector<std::string> SourceNode::texts(const std::string& name) const {
    return textLists.contains(name) ? textLists.at(name) : std::vector<std::string>();
}

Source parseSource(const std::string& path) {
    if (fs::file_size(path) > INT32_MAX)
        refuse("It is over 2 GiB, which an ONNX file can't be; larger models keep their weights in external "
               "files.");
    onnx::ModelProto model;
    if (!model.ParseFromString(readFile(path)) || !model.has_graph())
        refuse("It is not a whole ONNX file: it may be damaged, or cut short.");
    if (static_cast<size_t>(model.graph().node_size()) > limits::graphNodes)
        refuse("It has more than {} ops.", limits::graphNodes);

    Source source{.producer = model.producer_name()};
    for (const auto& opset : model.opset_import())
        if (isDefaultDomain(opset.domain()))
            source.opset = opset.version();
    for (const auto& entry : model.metadata_props())
        source.metadata[entry.key()] = entry.value();
    const auto noteDataFile = [&](const Proto& tensor) {
        for (const auto& entry : tensor.external_data())
            if (entry.key() == "location" && tensor.data_location() == Proto::EXTERNAL)
                source.dataFiles.insert(companionPath(path, entry.value()));
    };
    for (const auto& node : model.graph().node())
        for (const auto& attribute : node.attribute())
            noteDataFile(attribute.t());
    for (Proto& tensor : *model.mutable_graph()->mutable_initializer()) {
        noteDataFile(tensor);
        source.tensors[tensor.name()] = storedOf(tensor, tensor.name(), path);
        source.initializers.insert(tensor.name());
        Proto().Swap(&tensor); // Freeing each tensor now keeps the peak at one copy of the weights.
    }
    for (const auto& input : model.graph().input())
        if (!source.tensors.contains(input.name()))
            source.inputs.push_back(inputOf(input));
    for (const auto& output : model.graph().output())
        source.outputs.push_back(output.name());
    for (const auto& node : model.graph().node())
        addNode(source, node, path);
    return source;
}

} // namespace jostle::onnxformat
