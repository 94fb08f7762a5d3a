#pragma once

#include "graph/graph.h"

namespace jostle::testing {

/// Writes small ONNX files. The input is called "x"; an extent of −1 is left free.
class OnnxBuilder {
public:
    enum class Storage { Raw, Fields, Half, External };
    using Attributes = std::map<std::string, Attribute, std::less<>>;

    explicit OnnxBuilder(const Shape& input, int64_t opset = 13);
    ~OnnxBuilder();

    std::string weight(const std::string& name, const Tensor& tensor, Storage storage = Storage::Raw);

    /// Seeded by its place in the file.
    std::string randomWeight(const Shape& shape, float scale = 0.5F);
    std::string integers(const Shape& values, bool scalar = false);
    std::string node(const std::string& op, const std::vector<std::string>& inputs,
                     const Attributes& attributes = {}, const std::string& output = {});

    std::string conv(const std::string& input, const Shape& kernel, const Attributes& attributes = {});
    std::string batchNorm(const std::string& input, int64_t channels);
    std::string dense(const std::string& input, int64_t inputs, int64_t outputs);

    void metadata(const std::string& key, const std::string& value);
    void setExternalFile(const std::string& name) { externalName_ = name; }

    /// Returns `path`. Without `outputs`, the last node's is the one.
    std::string save(const std::string& path, std::vector<std::string> outputs = {});

private:
    struct Model;
    std::unique_ptr<Model> model_;
    std::string externalName_ = "weights.bin";
    std::string external_;
};

} // namespace jostle::testing
