#pragma once

#include "graph/graph.h"

namespace jostle {

/// A value of the graph that has features for each cell of a grid over the image, as Grad-CAM needs.
struct FeatureMap {
    std::string value;
    int64_t height = 0;
    int64_t width = 0;
    /// The value is a list of tokens, of which the last height × width are the cells. Otherwise its channels
    /// come first.
    bool holdsTokens = false;

    /// The name in the model's file, without the number that the reader adds.
    std::string name() const { return value.substr(0, value.rfind('#')); }
};

/// Returns the maps that a head depends on, in the graph's order, up to the one that Grad-CAM uses by
/// default. That is the output of the last block of convolutions, or the tokens that enter a transformer's
/// last block.
std::vector<FeatureMap> featureMapsOf(const Graph& graph, size_t head);

/// Returns the map of this name, or the default one for an empty name. Refuses if there is none.
FeatureMap chooseFeatureMap(const Graph& graph, size_t head, const std::string& name);

} // namespace jostle
