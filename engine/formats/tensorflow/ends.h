#pragma once

#include "formats/tensorflow/graph_def.h"

/// Finds the two ends of the classifier in a graph that may also hold its loss, gradients and summaries.
namespace jostle::tensorflow {

/// The placeholder that feeds the first layer.
std::string guessInput(const NodeTable& nodes);
/// With −1 where it is free.
Shape shapeOfInput(const NodeTable& nodes, const std::string& input);

/// For each last layer, the deepest first: the nodes that may be its scores, the likeliest first.
std::vector<std::vector<std::string>> guessOutputs(const NodeTable& nodes, const std::string& input);

} // namespace jostle::tensorflow
