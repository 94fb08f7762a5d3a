#include "support/onnx_builder.h"

#include "core/random.h"
#include "io/files.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <filesystem>

namespace jostle::testing {

struct OnnxBuilder::Model {
    onnx::ModelProto proto;
    int serial = 0;

    onnx::GraphProto& graph() { return *proto.mutable_graph(); }
    std::string fresh() { return "v" + std::to_string(++serial); }
};

OnnxBuilder::OnnxBuilder(const Shape& input, int64_t opset) : model_(std::make_unique<Model>()) {
    model_->proto.set_ir_version(8);
    model_->proto.add_opset_import()->set_version(opset);
    auto* value = model_->graph().add_input();
    value->set_name("x");
    auto* type = value->mutable_type()->mutable_tensor_type();
    type->set_elem_type(onnx::TensorProto::FLOAT);
    for (const int64_t extent : input) {
        if (extent < 0)
            type->mutable_shape()->add_dim()->set_dim_param("free");
        else
            type->mutable_shape()->add_dim()->set_dim_value(extent);
    }
}

OnnxBuilder::~OnnxBuilder() = default;

std::string OnnxBuilder::weight(const std::string& name, const Tensor& tensor, Storage storage) {
    auto* proto = model_->graph().add_initializer();
    proto->set_name(name);
    proto->set_data_type(storage == Storage::Half ? onnx::TensorProto::FLOAT16 : onnx::TensorProto::FLOAT);
    proto->mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
    const std::string bytes(reinterpret_cast<const char*>(tensor.values.data()),
                            sizeof(float) * tensor.values.size());
    if (storage == Storage::Raw) {
        proto->set_raw_data(bytes);
    } else if (storage == Storage::Fields) {
        proto->mutable_float_data()->Add(tensor.values.begin(), tensor.values.end());
    } else if (storage == Storage::Half) {
        // Exact for the normal numbers with short fractions that tests use.
        for (const float value : tensor.values) {
            const auto bits = std::bit_cast<uint32_t>(value);
            proto->add_int32_data(static_cast<int32_t>(
                (bits >> 16 & 0x8000) | ((bits >> 23 & 0xff) - 112) << 10 | (bits >> 13 & 0x3ff)));
        }
    } else {
        proto->set_data_location(onnx::TensorProto::EXTERNAL);
        for (const auto& [key, text] :
             {std::pair("location", externalName_), std::pair("offset", std::to_string(external_.size()))}) {
            auto* entry = proto->add_external_data();
            entry->set_key(key);
            entry->set_value(text);
        }
        external_ += bytes;
    }
    return name;
}

std::string OnnxBuilder::randomWeight(const Shape& shape, float scale) {
    Tensor tensor = Tensor::filled(shape, 0);
    RandomKey(static_cast<uint64_t>(model_->serial)).fillSymmetric(tensor.values);
    for (float& value : tensor.values)
        value *= scale;
    return weight(model_->fresh(), tensor);
}

std::string OnnxBuilder::integers(const Shape& values, bool scalar) {
    auto* proto = model_->graph().add_initializer();
    proto->set_name(model_->fresh());
    proto->set_data_type(onnx::TensorProto::INT64);
    if (!scalar)
        proto->add_dims(std::ssize(values));
    proto->mutable_int64_data()->Add(values.begin(), values.end());
    return proto->name();
}

std::string OnnxBuilder::node(const std::string& op, const std::vector<std::string>& inputs,
                              const Attributes& attributes, const std::string& output) {
    auto* proto = model_->graph().add_node();
    proto->set_op_type(op);
    for (const std::string& input : inputs)
        proto->add_input(input);
    proto->add_output(output.empty() ? model_->fresh() : output);
    for (const auto& [name, value] : attributes) {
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
    return proto->output(0);
}

std::string OnnxBuilder::conv(const std::string& input, const Shape& kernel, const Attributes& attributes) {
    return node("Conv", {input, randomWeight(kernel), randomWeight({kernel[0]})}, attributes);
}

std::string OnnxBuilder::batchNorm(const std::string& input, int64_t channels) {
    Tensor variance = Tensor::filled({channels}, 0);
    for (size_t i = 0; i < variance.values.size(); ++i)
        variance.values[i] = 0.5F + 0.1F * static_cast<float>(i % 7);
    return node("BatchNormalization", {input, randomWeight({channels}, 1), randomWeight({channels}),
                                       randomWeight({channels}), weight(model_->fresh(), variance)});
}

std::string OnnxBuilder::dense(const std::string& input, int64_t inputs, int64_t outputs) {
    return node("Gemm", {input, randomWeight({outputs, inputs}), randomWeight({outputs})},
                {{"transB", int64_t{1}}});
}

void OnnxBuilder::metadata(const std::string& key, const std::string& value) {
    auto* entry = model_->proto.add_metadata_props();
    entry->set_key(key);
    entry->set_value(value);
}

std::string OnnxBuilder::save(const std::string& path, std::vector<std::string> outputs) {
    if (outputs.empty())
        outputs = {model_->graph().node().rbegin()->output(0)};
    model_->graph().clear_output();
    for (const std::string& output : outputs)
        model_->graph().add_output()->set_name(output);
    writeFile(path, model_->proto.SerializeAsString());
    if (!external_.empty())
        writeFile((std::filesystem::path(path).parent_path() / "weights.bin").string(), external_);
    return path;
}

} // namespace jostle::testing
