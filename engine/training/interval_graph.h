#pragma once

#include "graph/graph.h"

namespace jostle {

/// A model's graph, rewritten to carry intervals, so that the runtime gives IBP's gradient to the weights.
///
/// Each sample of its input is the low corner of a box, followed by the high corner. For each output of the
/// model it has two: the centres of the logits, and their radii. Where the model ends in a dense layer of a
/// few classes, the radii are instead those of the difference of each pair of logits, row by row.
struct IntervalGraph {
    Graph graph;
    WeightSet weights; ///< The model's come first, in their order, and then one constant.
};

/// Refuses an op that can't carry an interval by its name.
IntervalGraph intervalGraphOf(const Graph& graph, const WeightSet& weights);

} // namespace jostle
