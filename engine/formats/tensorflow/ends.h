#pragma once

#include "formats/tensorflow/graph_def.h"

/// Finds the two ends of the classifier in a graph that may also hold its loss, gradients and summaries.
namespace jostle::tensorflow {

/// The placeholder that feeds the first layer.
std::string guessInput(const NodeTable& nodes);
/// With −1 where it is free.
Shape shapeOfInput(const NodeTable& nodes, const std::string& input);

/// The nodes that may be a last layer's scores, the likeliest first.
using Tower = std::vector<std::string>;

/// For each head: its towers, such as one for training and one for testing, the likeliest first.
std::vector<std::vector<Tower>> guessOutputs(const NodeTable& nodes, const std::string& input);

} // namespace jostle::tensorflow
