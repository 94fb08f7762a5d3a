#pragma once

#include "document/document.h"

#include <set>

/// The tree of tensors and the graph both choose the tensors that the noise perturbs.
namespace jostle {

/// Returns them in order. There are none if the model has no kernels and nothing else is chosen.
std::vector<size_t> chosenTensors(const Document& document);

/// Returns the shortest value of `NoiseChoice::tensors` for these tensors, of which there is at least one.
std::vector<std::string> patternsFor(const Graph& graph, const std::set<size_t>& tensors);

} // namespace jostle
