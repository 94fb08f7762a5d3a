#pragma once

#include "graph/graph.h"

#include <optional>

namespace jostle {

/// The output of an activation function that stands between two layers.
struct HiddenActivation {
    std::string value;
    bool startsAtZero = false; ///< It is a ReLU, whose range begins at 0 whatever was measured.

    // These are measured on samples.
    float low = 0;
    float high = 0;
    double rootMeanSquare = 0;
};

/// Returns them in the graph's order. A function that is spelled as several nodes, as GELU and swish often
/// are, counts once.
std::vector<HiddenActivation> hiddenActivationsOf(const Graph& graph);

/// The noise is added first, and the sum is rounded.
struct ActivationChange {
    std::optional<int> bits;
    double noise = 0; ///< This is a share of each activation's root mean square.
    uint64_t seed = 0;

    bool operator==(const ActivationChange&) const = default;
};

/// Puts the nodes that make the change after each activation. Every value keeps its name.
void changeActivations(Graph& graph, const std::vector<HiddenActivation>& activations,
                       const ActivationChange& change);

} // namespace jostle
