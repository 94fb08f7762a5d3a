#pragma once

#include "ops/op.h"

#include <set>

namespace jostle {

/// A node, with the later nodes that it takes over if it is a convolution or a dense layer.
struct FusedNode {
    Node node;

    /// Batch norms, and sums and products with a constant for each channel. The data is their first input.
    std::vector<Node> affine;
    std::string addend;
    std::optional<steps::Eltwise> activation;
    std::string output;
};

/// The graph's nodes, in an order in which they can run, with padding, batch norm, residual sums and
/// activations merged into the layers next to them. The value `kept` is not merged away, and the
/// nodes that give the values `apart` are not merged.
std::vector<FusedNode> fuse(const Graph& graph, const ShapeTable& shapes, const std::string& kept = {},
                            const std::set<std::string>& apart = {});

} // namespace jostle
