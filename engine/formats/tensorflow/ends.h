#pragma once

#include "formats/tensorflow/graph_def.h"

/// Finds the two ends of the classifier in a graph that may also hold its loss, gradients and summaries.
namespace jostle::tensorflow {

/// The placeholder that feeds the first layer.
std::string guessInput(const NodeTable& nodes);
/// The nodes that can be fed and that lead to a layer, the likeliest input first.
std::vector<std::string> possibleInputs(const NodeTable& nodes);

/// The shape of the node `input`, with −1 for each free extent.
Shape shapeOfInput(const NodeTable& nodes, const std::string& input);

/// The nodes that may be a last layer's scores, the likeliest first.
using Tower = std::vector<std::string>;

/// Returns each head's towers, the likeliest first. A head may have one for training and one for testing.
std::vector<std::vector<Tower>> guessOutputs(const NodeTable& nodes, const std::string& input);

} // namespace jostle::tensorflow
