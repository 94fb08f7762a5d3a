#include "pages/tensor_choice.h"

#include <algorithm>

namespace jostle {

std::vector<size_t> chosenTensors(const Document& document) {
    const Graph& graph = document.study()->network().graph();
    const NoiseChoice& noise = document.view().comparison.noise;
    if (noise.tensors.empty() && std::ranges::count(graph.weights, Role::Kernel, &WeightInfo::role) == 0)
        return {};
    return noise.select(graph);
}

std::vector<std::string> patternsFor(const Graph& graph, const std::set<size_t>& tensors) {
    std::vector<std::string> names;
    bool areTheKernels = true;
    for (size_t tensor = 0; tensor < graph.weights.size(); ++tensor) {
        if (tensors.contains(tensor))
            names.push_back(graph.weights[tensor].name);
        areTheKernels =
            areTheKernels && tensors.contains(tensor) == (graph.weights[tensor].role == Role::Kernel);
    }
    if (areTheKernels)
        return {};
    if (names.size() == graph.weights.size())
        return {"*"};
    return names;
}

} // namespace jostle
