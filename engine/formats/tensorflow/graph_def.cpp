#include "formats/tensorflow/graph_def.h"

#include "io/binary_numbers.h"
#include "io/text.h"

#include <algorithm>

namespace jostle::tensorflow {
namespace {

NumberType packingOf(int type) {
    using enum NumberType;
    static const std::map<int, NumberType> types = {
        {DT_FLOAT, Float32}, {DT_DOUBLE, Float64}, {DT_HALF, Float16}, {DT_BFLOAT16, BFloat16},
        {DT_INT8, Int8},     {DT_INT16, Int16},    {DT_INT32, Int32},  {DT_INT64, Int64},
        {DT_UINT8, UInt8},   {DT_BOOL, UInt8}};
    if (!types.contains(type))
        refuse("Its element type (number {}) is not supported.", type);
    return types.at(type);
}

} // namespace

Port::Port(std::string_view text) : isControl(text.starts_with('^')) {
    text.remove_prefix(isControl ? 1 : 0);
    const size_t colon = text.rfind(':');
    const auto number = colon == std::string_view::npos ? std::nullopt : parseDecimal(text.substr(colon + 1));
    node = number ? text.substr(0, colon) : text;
    index = static_cast<size_t>(std::clamp(number.value_or(0), 0.0, 1e6));
}

NodeTable::NodeTable(const GraphDef& graph) : graph_(graph) {
    for (const NodeDef& node : graph.node())
        nodes_[node.name()] = &node;
}

const NodeDef* NodeTable::find(const std::string& name) const {
    const auto found = nodes_.find(name);
    return found == nodes_.end() ? nullptr : found->second;
}

std::vector<std::string> NodeTable::expand(const std::string& caller, const std::string& function,
                                           const std::vector<std::string>& arguments) {
    const auto& library = graph_.library().function();
    const auto body = std::find_if(library.begin(), library.end(), [&](const FunctionDef& each) {
        return each.signature().name() == function;
    });
    if (body == library.end() || std::ssize(arguments) != body->signature().input_arg_size())
        refuse("It calls \"{}\", which the file doesn't define with these arguments.", function);
    if (expanded_.size() > 200000 || caller.size() > 4000)
        refuse("Its functions call each other without end.");
    // Within a function, a value is an argument's name, or "node:output:index".
    const auto resolved = [&](const std::string& value) {
        for (int index = 0; index < body->signature().input_arg_size(); ++index)
            if (body->signature().input_arg(index).name() == value)
                return arguments[static_cast<size_t>(index)];
        const std::vector<std::string> parts = split(value, ':');
        const bool isLater =
            parts.size() == 3 &&
            (parts[1].starts_with("batch_") || parts[1].starts_with("reserve_") || parts[1] == "output_true");
        std::string output = "0";
        if (isLater)
            output = "1";
        else if (parts.size() == 3)
            output = parts[2];
        return fmt::format("{}/{}:{}", caller, parts[0], output);
    };
    for (const NodeDef& original : body->node_def()) {
        NodeDef& node = expanded_.emplace_back(original);
        node.set_name(fmt::format("{}/{}", caller, original.name()));
        node.clear_input();
        for (const std::string& input : dataInputs(original))
            node.add_input(resolved(input));
        nodes_[node.name()] = &node;
    }
    std::vector<std::string> results;
    for (const auto& output : body->signature().output_arg())
        results.push_back(body->ret().count(output.name()) > 0 ? resolved(body->ret().at(output.name()))
                                                               : "");
    return results;
}

const AttrValue& attribute(const NodeDef& node, const std::string& name) {
    const auto found = node.attr().find(name);
    return found == node.attr().end() ? AttrValue::default_instance() : found->second;
}

std::vector<std::string> dataInputs(const NodeDef& node) {
    std::vector<std::string> inputs(node.input().begin(), node.input().end());
    std::erase_if(inputs, [](const std::string& input) { return input.starts_with('^'); });
    return inputs;
}

Shape extentsOf(const TensorShapeProto& shape) {
    Shape extents;
    for (const auto& axis : shape.dim())
        extents.push_back(axis.size());
    return extents;
}

bool isReal(int type) {
    return type == DT_FLOAT || type == DT_DOUBLE || type == DT_HALF || type == DT_BFLOAT16;
}

Stored unpackTensor(int type, const Shape& shape, std::string_view bytes) {
    const size_t needed = static_cast<size_t>(elementCount(shape)) * byteWidth(packingOf(type));
    if (bytes.size() != needed)
        refuse("Its shape {} needs {}, but the file holds {}.", describe(shape), counted(needed, "byte"),
               bytes.size());
    if (isReal(type))
        return std::make_shared<const Tensor>(Tensor{shape, unpackNumbers<float>(bytes, packingOf(type))});
    return onnxformat::Constant{shape, unpackNumbers<double>(bytes, packingOf(type)), true};
}

Stored storedOf(const TensorProto& tensor) {
    const Shape shape = extentsOf(tensor.tensor_shape());
    if (!tensor.tensor_content().empty())
        return unpackTensor(tensor.dtype(), shape, tensor.tensor_content());
    const NumberType packing = packingOf(tensor.dtype());
    const std::vector<uint16_t> halves(tensor.half_val().begin(), tensor.half_val().end());
    std::vector<double> values =
        unpackNumbers<double>({reinterpret_cast<const char*>(halves.data()), 2 * halves.size()}, packing);
    const auto add = [&](const auto& field) { values.insert(values.end(), field.begin(), field.end()); };
    add(tensor.float_val());
    add(tensor.double_val());
    add(tensor.int_val());
    add(tensor.int64_val());
    add(tensor.bool_val());
    // The last value stands for all that follow.
    if (elementCount(shape) > std::ssize(values) + (1 << 24))
        refuse("It would repeat one value {} times.", elementCount(shape));
    values.resize(static_cast<size_t>(elementCount(shape)), values.empty() ? 0 : values.back());
    if (isReal(tensor.dtype()))
        return std::make_shared<const Tensor>(Tensor{shape, {values.begin(), values.end()}});
    return onnxformat::Constant{shape, values, true};
}

} // namespace jostle::tensorflow
