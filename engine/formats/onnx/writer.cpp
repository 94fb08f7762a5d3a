#include "formats/onnx/writer.h"

#include "formats/onnx/reader.h"
#include "io/text.h"
#include "ops/op.h"
#include "ops/window.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <onnx/onnx_pb.h>
#include <set>

namespace jostle::onnxformat {
namespace {

using Proto = onnx::TensorProto;

bool dilatesAnAverage(const Node& node) {
    return node.op == "AveragePool" &&
           std::ranges::any_of(node.integers("dilations"), [](int64_t step) { return step != 1; });
}

bool needsOpset19(const Node& node) {
    return dilatesAnAverage(node) || node.op == "Resize";
}

/// Runtimes disagree on what `ceil_mode` counts and where its last window lies, so it is written as padding.
std::vector<Node> withoutCeilMode(Node node, const ShapeTable& shapes) {
    if (node.integer("ceil_mode") == 0)
        return {node};
    const Shape kernel = node.integers("kernel_shape");
    const PlacedWindow placed = placeWindow(node, shapes.at(node.inputs[0]).shape, kernel);
    Shape before = placed.window.padBegin;
    Shape after = placed.window.padEnd;
    // ONNX Runtime takes no padding as wide as the kernel, which a dilated window may need.
    if (!std::ranges::equal(after, kernel, std::less()))
        return {node};

    std::vector<Node> nodes;
    if (node.integer("count_include_pad") != 0) {
        // The padding that was asked for counts in the divisor, but the overhang doesn't.
        const size_t rank = kernel.size() + 2;
        Shape pads(2 * rank, 0);
        for (size_t axis = 0; axis < kernel.size(); ++axis) {
            pads[2 + axis] = before[axis];
            pads[rank + 2 + axis] = after[axis] - placed.overhang[axis];
        }
        nodes.push_back({"Pad", node.inputs, node.output + " (padded)", {{"pads", pads}}});
        node.inputs = {nodes.back().output};
        before.assign(kernel.size(), 0);
        after = placed.overhang;
    }
    for (const char* name : {"auto_pad", "ceil_mode", "count_include_pad"})
        node.attributes.erase(name);
    before.insert(before.end(), after.begin(), after.end());
    node.attributes["pads"] = before;
    nodes.push_back(node);
    return nodes;
}

int inputTypeOf(const ModelFile& model) {
    if (model.takesSignedBytes)
        return Proto::INT8;
    return model.takesBytes ? Proto::UINT8 : Proto::FLOAT;
}

void describeValue(onnx::ValueInfoProto& value, const std::string& name, const Shape& shape, int type,
                   bool freeBatch) {
    value.set_name(name);
    auto* tensor = value.mutable_type()->mutable_tensor_type();
    tensor->set_elem_type(type);
    auto* extents = tensor->mutable_shape();
    for (const int64_t extent : shape)
        if (freeBatch && extents->dim_size() == 0)
            extents->add_dim()->set_dim_param("N");
        else
            extents->add_dim()->set_dim_value(extent);
}

class Writer {
public:
    Writer(onnx::GraphProto& graph, int64_t opset, const ShapeTable& shapes)
        : graph_(graph), opset_(opset), shapes_(shapes) {}

    void addWeight(const std::string& name, const Tensor& tensor) {
        Proto& proto = addTensor(name, Proto::FLOAT, tensor.shape);
        proto.set_raw_data(tensor.values.data(), tensor.values.size() * sizeof(float));
    }

    onnx::NodeProto& add(const Node& node) {
        auto* proto = graph_.add_node();
        proto->set_op_type(node.op);
        proto->add_output(node.output);
        for (const std::string& input : node.inputs)
            proto->add_input(input);
        for (const auto& [name, value] : node.attributes) {
            auto* attribute = proto->add_attribute();
            attribute->set_name(name);
            constexpr onnx::AttributeProto::AttributeType types[] = {
                onnx::AttributeProto::INT, onnx::AttributeProto::FLOAT, onnx::AttributeProto::STRING,
                onnx::AttributeProto::INTS};
            attribute->set_type(types[value.index()]);
            if (const auto* integer = std::get_if<int64_t>(&value))
                attribute->set_i(*integer);
            else if (const auto* real = std::get_if<float>(&value))
                attribute->set_f(*real);
            else if (const auto* text = std::get_if<std::string>(&value))
                attribute->set_s(*text);
            else
                attribute->mutable_ints()->Add(std::get<Shape>(value).begin(), std::get<Shape>(value).end());
        }
        return *proto;
    }

    /// Turns the attributes that ONNX wants as inputs back into those.
    void translate(const Node& node) {
        Node own{node.op, node.inputs, node.output, {}};
        const auto integers = [&](const Shape& values) {
            own.inputs.push_back(
                addIntegers(fmt::format("{} (input {})", node.output, own.inputs.size()), values));
        };
        const auto real = [&](std::string_view attribute) {
            own.inputs.push_back(node.has(attribute) ? fmt::format("{} ({})", node.output, attribute) : "");
            if (node.has(attribute))
                addWeight(own.inputs.back(), {{}, {node.real(attribute)}});
        };

        if (node.op == "Reshape") {
            integers(node.integers("shape"));
        } else if (node.op == "Clip") {
            real("min");
            real("max");
        } else if (node.op == "Dropout") {
            real("ratio");
        } else if (node.op == "Pow") {
            real("exponent");
        } else if (node.op == "Pad") {
            integers(node.integers("pads"));
            real("value");
        } else if (node.op == "Slice") {
            const int64_t end = node.integer("start") + node.integer("extent") * node.integer("step", 1);
            for (const int64_t value : {node.integer("start"), end < 0 ? INT64_MIN : end,
                                        node.integer("axis"), node.integer("step", 1)})
                integers({value});
        } else if (node.op == "Gather") {
            integers(node.integers("indices"));
            own.attributes["axis"] = node.integer("axis");
        } else if (node.op.starts_with("Reduce")) {
            if (node.integers("axes").empty())
                own.op = "Identity";
            else if (node.op == "ReduceSum" || opset_ >= 18)
                integers(node.integers("axes"));
            else
                own.attributes["axes"] = node.integers("axes");
        } else if (node.op == "Resize") {
            own.attributes = node.attributes;
            for (const char* name : {"axis", "extent", "scale"})
                own.attributes.erase(name);
            own.attributes["axes"] = Shape{node.integer("axis")};
            // The input after the data is a region, which is left out. Then come the scales and the sizes.
            own.inputs.resize(3);
            if (node.has("scale")) {
                own.inputs[2] = node.output + " (scale)";
                addWeight(own.inputs[2], {{1}, {node.real("scale")}});
            } else {
                integers({node.integer("extent")});
            }
        } else if (node.op == "RNN" || node.op == "GRU" || node.op == "LSTM") {
            own = {"Transpose", {addRecurrence(node)}, node.output, {{"perm", Shape{1, 0, 2}}}};
        } else if (node.op == "RoundToLevels") {
            own = {"Identity", {addRounding(node)}, node.output, {}};
        } else if (node.op == "Gelu") {
            own = {"Mul", {node.inputs[0], addGeluGate(node)}, node.output, {}};
        } else if (node.op == "Swish") {
            const std::string scaled = node.output + " (scaled)";
            real("alpha");
            if (node.has("alpha"))
                add({"Mul", own.inputs, scaled, {}});
            add({"Sigmoid", {node.has("alpha") ? scaled : node.inputs[0]}, node.output + " (gate)", {}});
            own = {"Mul", {node.inputs[0], node.output + " (gate)"}, node.output, {}};
        } else {
            // Only these attributes are written, since the others belong to older opsets.
            static const std::set<std::string> kept = {
                "alpha",     "auto_pad", "axis",    "beta",  "bias",         "ceil_mode", "count_include_pad",
                "dilations", "epsilon",  "gamma",   "group", "kernel_shape", "pads",      "perm",
                "size",      "strides",  "momentum"};
            for (const auto& [name, value] : node.attributes)
                if (kept.contains(name) && (name != "dilations" || node.op != "AveragePool" || opset_ >= 19))
                    own.attributes[name] = value;
        }
        add(own);
    }

private:
    /// GELU came with opset 20, so it is written out.
    std::string addGeluGate(const Node& node) {
        int serial = 0;
        const auto step = [&](const std::string& op, std::vector<std::string> inputs,
                              std::optional<double> number = {}) {
            std::string output = fmt::format("{} (step {})", node.output, ++serial);
            if (number)
                addWeight(inputs.emplace_back(output + " (constant)"), {{}, {static_cast<float>(*number)}});
            add({op, std::move(inputs), output, {}});
            return output;
        };
        const std::string& x = node.inputs[0];
        std::string curve;
        if (node.text("approximate") == "tanh") {
            const std::string factor = step("Add", {step("Mul", {step("Mul", {x, x})}, 0.044715)}, 1);
            curve = step("Tanh", {step("Mul", {step("Mul", {x, factor})}, std::sqrt(2 / std::numbers::pi))});
        } else {
            curve = step("Erf", {step("Div", {x}, std::numbers::sqrt2)});
        }
        return step("Mul", {step("Add", {curve}, 1)}, 0.5);
    }

    std::string addRounding(const Node& node) {
        const auto constant = [&](const char* attribute) {
            std::string name = fmt::format("{} ({})", node.output, attribute);
            addWeight(name, {{}, {node.real(attribute)}});
            return name;
        };
        std::string value = node.inputs[0];
        const auto apply = [&](const std::string& op, std::vector<std::string> constants) {
            constants.insert(constants.begin(), value);
            value = fmt::format("{} (rounding: {})", node.output, op);
            add({op, std::move(constants), value, {}});
        };
        const std::string low = constant("min");
        const std::string step = constant("step");
        apply("Clip", {low, constant("max")});
        apply("Sub", {low});
        apply("Div", {step});
        apply("Round", {});
        apply("Mul", {step});
        apply("Add", {low});
        return value;
    }

    /// ONNX Runtime takes a recurrent op only with the steps ahead of the batch, so the result has them first
    /// too.
    std::string addRecurrence(const Node& node) {
        const auto step = [&](const std::string& op, std::vector<std::string> inputs, const std::string& name,
                              decltype(Node::attributes) attributes = {}) {
            std::string output = fmt::format("{} ({})", node.output, name);
            add({op, std::move(inputs), output, std::move(attributes)});
            return output;
        };
        const auto axis = [&](const std::string& name, int64_t value) {
            return addIntegers(fmt::format("{} (axis of {})", node.output, name), {value});
        };
        const bool givesCell = node.integer("last_cell") != 0;
        std::string result = node.output + " (result)";
        Node own{node.op,
                 {node.inputs.begin(), node.inputs.begin() + std::min<ptrdiff_t>(std::ssize(node.inputs), 4)},
                 givesCell ? node.output + " (states)" : result,
                 {{"hidden_size", shapes_.at(node.output).shape[2]}, {"direction", node.text("direction")}}};
        own.inputs[0] = step("Transpose", {node.inputs[0]}, "steps first", {{"perm", Shape{1, 0, 2}}});
        if (node.op == "GRU")
            own.attributes["linear_before_reset"] = node.integer("linear_before_reset");
        for (size_t position = 4; position < node.inputs.size(); ++position) {
            // The lengths of the sequences, which are left out, come ahead of the initial states.
            own.inputs.resize(position + 1);
            const std::string name = fmt::format("state {}", position);
            own.inputs.push_back(step("Unsqueeze", {node.inputs[position], axis(name, 0)}, name));
        }
        onnx::NodeProto& proto = add(own);
        addActivations(node, proto);
        if (!givesCell)
            return step("Squeeze", {result, axis("direction", 1)}, "one direction");
        proto.add_output(node.output + " (last state)");
        proto.add_output(result);
        return result;
    }

    static void addActivations(const Node& node, onnx::NodeProto& proto) {
        const auto addList = [&](const char* name, onnx::AttributeProto::AttributeType type) {
            onnx::AttributeProto* attribute = proto.add_attribute();
            attribute->set_name(name);
            attribute->set_type(type);
            return attribute;
        };
        const std::vector<std::string> names = jostle::split(node.text("activations"), ' ');
        addList("activations", onnx::AttributeProto::STRINGS)
            ->mutable_strings()
            ->Add(names.begin(), names.end());
        std::vector<std::string> parametric = names;
        std::erase_if(parametric,
                      [](const std::string& name) { return name != "HardSigmoid" && name != "Affine"; });
        if (parametric.empty())
            return;
        onnx::AttributeProto* alphas = addList("activation_alpha", onnx::AttributeProto::FLOATS);
        onnx::AttributeProto* betas = addList("activation_beta", onnx::AttributeProto::FLOATS);
        for (const std::string& name : parametric) {
            alphas->add_floats(name == "Affine" ? 1 : node.real("alpha"));
            betas->add_floats(name == "Affine" ? 0 : 0.5F);
        }
    }

    std::string addIntegers(const std::string& name, const Shape& values) {
        addTensor(name, Proto::INT64, {std::ssize(values)})
            .mutable_int64_data()
            ->Add(values.begin(), values.end());
        return name;
    }

    Proto& addTensor(const std::string& name, int type, const Shape& shape) {
        Proto& proto = *graph_.add_initializer();
        proto.set_name(name);
        proto.set_data_type(type);
        proto.mutable_dims()->Add(shape.begin(), shape.end());
        return proto;
    }

    onnx::GraphProto& graph_;
    int64_t opset_;
    const ShapeTable& shapes_;
};

} // namespace

std::string encode(const ModelFile& model) {
    Graph graph = model.graph;
    const ShapeTable shapes = inferShapes(graph, graph.inputShape.empty() ? 1 : graph.inputShape[0]);
    const bool freeBatch = !model.batchAxisAdded && graph.inputShape.size() > 1 && graph.inputShape[0] == 1 &&
                           keepsSamplesApart(graph);
    graph.nodes.clear();
    for (const Node& node : model.graph.nodes)
        for (const Node& plain : withoutCeilMode(node, shapes))
            graph.nodes.push_back(plain);
    if (model.batchAxisAdded) {
        graph.input = graph.nodes.front().output;
        graph.nodes.erase(graph.nodes.begin());
    }

    // The file uses the oldest opset that has every op, so that older runtimes take the file.
    const int64_t opset = std::ranges::any_of(graph.nodes, needsOpset19) ? 19 : 14;
    onnx::ModelProto proto;
    proto.set_ir_version(opset == 19 ? 9 : 7);
    proto.set_producer_name("jostle");
    proto.add_opset_import()->set_version(opset);
    auto metadata = model.metadata;
    if (model.fromTensorFlow)
        metadata[tensorFlowKey] = "true";
    for (const auto& [key, value] : metadata) {
        auto* entry = proto.add_metadata_props();
        entry->set_key(key);
        entry->set_value(value);
    }

    onnx::GraphProto& written = *proto.mutable_graph();
    written.set_name("model");
    Writer writer(written, opset, shapes);
    describeValue(*written.add_input(), graph.input, shapes.at(graph.input).shape, inputTypeOf(model),
                  freeBatch);
    if (model.takesBytes) {
        const std::string cast = graph.input + " (as floats)";
        writer.add({"Cast", {graph.input}, cast, {{"to", int64_t{Proto::FLOAT}}}});
        for (Node& node : graph.nodes)
            std::ranges::replace(node.inputs, graph.input, cast);
    }
    for (size_t i = 0; i < graph.weights.size(); ++i)
        writer.addWeight(graph.weights[i].name, *model.weights[i]);
    for (const Node& node : graph.nodes)
        writer.translate(node);
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
        if (graph.outputs[i] != model.outputNames[i])
            writer.add({"Identity", {graph.outputs[i]}, model.outputNames[i], {}});
        describeValue(*written.add_output(), model.outputNames[i], shapes.at(graph.outputs[i]).shape,
                      Proto::FLOAT, freeBatch);
    }
    if (proto.ByteSizeLong() > INT32_MAX)
        refuse("The model is over 2 GiB in fp32, which one ONNX file can't be.");
    return proto.SerializeAsString();
}

} // namespace jostle::onnxformat
