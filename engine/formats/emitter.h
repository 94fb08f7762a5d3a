#pragma once

#include "formats/model_file.h"
#include "formats/onnx/importer.h"

#include <deque>

namespace jostle::formats {

using Attributes = decltype(Node::attributes);
using Constant = onnxformat::Constant;

/// Lets a reader write its model as ONNX nodes, one by one, and ask for shapes and fixed values as it goes.
/// Values are named by strings.
class Emitter {
public:
    Emitter(const std::string& input, const Shape& shape);
    Emitter(const Emitter&) = delete;
    Emitter& operator=(const Emitter&) = delete;

    /// Sets the name that the next values, and errors about them, are called after.
    void enter(std::string scope) { scope_ = std::move(scope); }

    /// Adds a weight and returns its name. That is `name`, with a number added if it is taken.
    std::string weight(const std::string& name, TensorPtr tensor);
    std::string constant(Constant value);
    std::string integers(const Shape& values);
    std::string scalar(double value) { return constant({{}, {value}}); }
    std::string op(const std::string& type, std::vector<std::string> inputs, Attributes attributes = {});

    /// The same for a node whose attributes include lists of texts or of real numbers. This names its output.
    std::string op(onnxformat::SourceNode node);
    std::string reshape(const std::string& value, const Shape& shape) {
        return op("Reshape", {value, integers(shape)});
    }
    std::string transpose(const std::string& value, const Shape& order) {
        return op("Transpose", {value}, {{"perm", order}});
    }
    std::string expand(const std::string& value, const Shape& shape) {
        return op("Expand", {value, integers(shape)});
    }
    std::string slice(const std::string& value, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
    /// Counts `count` whole numbers from `first` on.
    std::string range(int64_t first, int64_t count) {
        return op("Range", {integers({first}), integers({first + count}), integers({1})});
    }
    std::string dropout(const std::string& value, double ratio);
    /// Applies the activation that Keras, TensorFlow or Transformers calls `name`, in lower case. Returns an
    /// empty string if the name is unknown.
    std::string activate(const std::string& name, const std::string& value);

    Shape shape(const std::string& value) { return importer_.shapeOf(value); }
    const Constant& fixed(const std::string& value) { return importer_.constant(value); }
    /// Whether they are one value under two names.
    bool areSame(const std::string& first, const std::string& second) {
        return importer_.operand(first) == importer_.operand(second);
    }
    bool isIntegral(const std::string& value) const { return importer_.isIntegral(value); }
    bool varies(const std::string& value) const { return varying_.contains(value); }

    /// Fills in the graph, the weights and the outputs' names.
    void finish(const std::vector<std::pair<std::string, std::string>>& namesAndValues, ModelFile& model);

private:
    std::string claim(const std::string& wanted);

    onnxformat::Source source_{.opset = 20};
    std::deque<onnxformat::SourceNode> nodes_;
    onnxformat::Importer importer_;
    std::set<std::string> names_;
    std::set<std::string> weightNames_;
    std::set<std::string> varying_;
    std::string scope_;
};

} // namespace jostle::formats
