#pragma once

#include "graph/graph.h"

namespace jostle {

/// Gives each weight the role that it has in the first op that applies it to the data.
void assignRoles(Graph& graph);

/// The axis of a weight that runs over the output channels of the layer that uses it; 0 if that is unclear.
size_t filterAxisOf(const Graph& graph, size_t weight);

/// The axis that runs over that layer's input channels; if that is unclear, the one beside the filters' axis.
size_t inputAxisOf(const Graph& graph, size_t weight);

} // namespace jostle
