#pragma once

#include "core/error.h"
#include "formats/onnx/element_types.h"
#include "formats/onnx/source.h"
#include "ops/op.h"

#include <set>

namespace jostle::onnxformat {

/// Turns a file's nodes into a graph. Nodes that don't depend on the input are resolved on demand: folded
/// where numbers are wanted, and kept where they rearrange a weight, so that weights keep their own shapes.
class Importer {
public:
    Importer(const Source& source, const std::string& input, const Shape& shape);

    /// Adds a node that `source` doesn't have. The node must outlive the importer.
    void declare(const SourceNode& node);
    /// Translates a node that depends on the input.
    void import(const SourceNode& node);

    /// The graph's name for one of the file's values.
    std::string operand(const std::string& name);
    const Constant& constant(const std::string& name);
    Shape shapeOf(const std::string& name);
    bool isStoredEmpty(const std::string& name) const;
    bool isStoredIntegral(const std::string& name) const;
    bool varies(const std::string& name) const {
        return operands_.contains(name) && shapes_.at(operands_.at(name)).varies;
    }
    int64_t typeOf(const std::string& name) const { return types_.of(name); }
    bool isIntegral(const std::string& name) const { return !isFloatType(typeOf(name)); }

    /// These read what newer opsets pass as input `index`, and older ones as the attribute `name`.
    std::optional<Shape> integers(const SourceNode& node, size_t index, std::string_view name);
    std::optional<float> real(const SourceNode& node, size_t index, std::string_view name);

    /// Adds a node, named after the one being translated, and returns its output.
    std::string emit(Node node);
    std::string emitReshape(const std::string& input, Shape shape);
    std::string apply(const std::string& op, std::vector<std::string> inputs) {
        return emit({op, std::move(inputs), {}, {}});
    }
    /// If it only moves axes of extent 1, it becomes a reshape where that keeps the samples of a batch apart.
    std::string emitTranspose(const std::string& input, const Shape& order);
    std::string emitSlice(const std::string& input, int64_t axis, int64_t start, int64_t extent,
                          int64_t step = 1);
    std::string emitScalar(float value);
    /// Adds a weight and returns its name. That is `name`, with a number added if it is taken.
    std::string emitWeight(const std::string& name, Tensor tensor);

    /// Says which of the graph's values one of the file's values is.
    void define(const std::string& name, const std::string& value) { operands_[name] = value; }

    int64_t opset() const { return source_.opset; }

    Graph graph;
    WeightSet weights;
    Warnings warnings;

private:
    class Visit;

    std::string addWeight(const std::string& name, TensorPtr tensor);
    std::string freshName(const std::string& base);
    const SourceNode& producerOf(const std::string& name) const;
    bool comesFromWeight(const std::string& name, int depth = 0) const;
    void translate(const SourceNode& node);

    const Source& source_;
    ElementTypes types_;
    std::map<std::string, const SourceNode*> producers_;
    std::map<std::string, int> readers_;
    std::map<std::string, std::string> operands_;
    std::map<std::string, Constant> constants_;
    ShapeTable shapes_;
    std::vector<const SourceNode*> visiting_;
};

/// Emits a node's ops and returns the value of its first output, which is empty if that is not computed.
using Translation = std::string (*)(Importer&, const SourceNode&);
using Translations = std::map<std::string, Translation, std::less<>>;
const Translations& translations();
void addComposites(Translations& ops);
void addEinsum(Translations& ops);
void addMasking(Translations& ops);
void addQuantised(Translations& ops);
void addRecurrent(Translations& ops);
void addResizing(Translations& ops);
void addScikitLearn(Translations& ops);

Constant broadcastConstant(const Constant& source, const Shape& shape);

/// Computes all of a node's outputs from constants.
using Folding = std::vector<Constant> (*)(Importer&, const SourceNode&);
const std::map<std::string, Folding, std::less<>>& foldings();

} // namespace jostle::onnxformat
