#pragma once

#include "graph/graph.h"

#include <set>

namespace jostle::onnxformat {

/// A value known when the file is read. Doubles hold every extent and index exactly.
struct Constant {
    Shape shape;
    std::vector<double> values;
    bool integral = false;
    int64_t type = 0; ///< ONNX's number for the element type, if the file stored this value.

    /// The conversion saturates, since exporters write the largest int64 for "to the end".
    std::vector<int64_t> integers() const;
};

/// Floating-point tensors may become weights; the others are only ever constants.
using Stored = std::variant<TensorPtr, Constant>;

/// `output` is the first of `outputs`. An op outside the default domain is spelled "domain.Op".
struct SourceNode : Node {
    std::vector<std::string> outputs;
    /// These hold the attributes that are lists of real numbers, and those that are lists of texts.
    std::map<std::string, std::vector<float>> realLists;
    std::map<std::string, std::vector<std::string>> textLists;
    /// The attributes of any other type, such as a tensor or a graph.
    std::vector<std::string> unreadAttributes;

    /// An optional input is left out by an empty name.
    bool hasInput(size_t index) const { return index < inputs.size() && !inputs[index].empty(); }
    const std::string& input(size_t index) const;
    bool hasOutput(size_t index) const { return index < outputs.size() && !outputs[index].empty(); }

    /// These return an empty list if the node doesn't have the attribute.
    std::vector<float> reals(const std::string& name) const;
    std::vector<std::string> texts(const std::string& name) const;
};

struct SourceInput {
    std::string name;
    Shape shape; ///< −1 where an extent is free.
    int64_t type = 0;
};

/// An ONNX file as plain data, with its Constant nodes among the tensors.
struct Source {
    int64_t opset = 0;
    std::string producer;
    std::vector<SourceInput> inputs;
    std::vector<std::string> outputs;
    std::vector<SourceNode> nodes;
    std::map<std::string, Stored> tensors;
    std::set<std::string> initializers; ///< The names of the tensors that are not Constant nodes.
    std::map<std::string, std::string> metadata;
    std::set<std::string> dataFiles;
};

Source parseSource(const std::string& path);

} // namespace jostle::onnxformat
