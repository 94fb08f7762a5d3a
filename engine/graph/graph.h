#pragma once

#include "core/tensor.h"

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace jostle {

using Attribute = std::variant<int64_t, float, std::string, std::vector<int64_t>>;

/// An op with ONNX's meaning and one output. What ONNX passes as constant inputs (axes, pads, bounds) is
/// in the attributes, with axes made positive.
struct Node {
    std::string op;
    std::vector<std::string> inputs;
    std::string output;
    std::map<std::string, Attribute, std::less<>> attributes;

    bool has(std::string_view name) const { return attributes.contains(name); }
    int64_t integer(std::string_view name, int64_t otherwise = 0) const;
    float real(std::string_view name, float otherwise = 0) const;
    std::string text(std::string_view name, const std::string& otherwise = {}) const;
    std::vector<int64_t> integers(std::string_view name, const std::vector<int64_t>& otherwise = {}) const;
};

enum class Role { Kernel, Bias, Scale, Statistic, Other };

std::string_view nameOf(Role role);

struct WeightInfo {
    std::string name;
    Shape shape;
    Role role = Role::Other;
    /// It belongs to a formula, as an epsilon or a mask does, and is none of the file's tensors.
    bool isConstant = false;
};

/// The values of `Graph::weights`, in that order. A changed set shares its untouched tensors.
using WeightSet = std::vector<TensorPtr>;

/// A model's computation. Its nodes stand in an order in which they can run.
struct Graph {
    std::string input;
    Shape inputShape; ///< Axis 0 is the batch.
    std::vector<Node> nodes;
    std::vector<std::string> outputs;
    std::vector<WeightInfo> weights;
};

/// Drops the nodes and weights that no output needs.
void pruneUnused(Graph& graph, WeightSet& weights);

} // namespace jostle
