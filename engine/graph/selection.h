#pragma once

#include "graph/graph.h"

namespace jostle {

/// The weights that match any of the names, globs, or "role:bias" and the like, as ascending indices. Refuses
/// a pattern that matches nothing.
std::vector<size_t> selectWeights(const Graph& graph, const std::vector<std::string>& patterns);

} // namespace jostle
