#include "graph/graph.h"

#include "core/error.h"

#include <ranges>
#include <set>

namespace jostle {
namespace {

template <class Type>
Type attributeOf(const Node& node, std::string_view name, const Type& otherwise) {
    const auto found = node.attributes.find(name);
    if (found == node.attributes.end())
        return otherwise;
    const Type* value = std::get_if<Type>(&found->second);
    if (value == nullptr)
        refuse("The attribute \"{}\" has the wrong type.", name);
    return *value;
}

} // namespace

int64_t Node::integer(std::string_view name, int64_t otherwise) const {
    return attributeOf(*this, name, otherwise);
}

float Node::real(std::string_view name, float otherwise) const {
    return attributeOf(*this, name, otherwise);
}

std::string Node::text(std::string_view name, const std::string& otherwise) const {
    return attributeOf(*this, name, otherwise);
}

std::vector<int64_t> Node::integers(std::string_view name, const std::vector<int64_t>& otherwise) const {
    return attributeOf(*this, name, otherwise);
}

std::string_view nameOf(Role role) {
    constexpr std::string_view names[] = {"kernel", "bias", "scale", "statistic", "other"};
    return names[static_cast<size_t>(role)];
}

void pruneUnused(Graph& graph, WeightSet& weights) {
    std::set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
    for (const Node& node : std::views::reverse(graph.nodes))
        if (needed.contains(node.output))
            needed.insert(node.inputs.begin(), node.inputs.end());
    std::erase_if(graph.nodes, [&](const Node& node) { return !needed.contains(node.output); });
    for (size_t i = 0; i < weights.size(); ++i)
        if (!needed.contains(graph.weights[i].name))
            weights[i] = nullptr;
    std::erase(weights, nullptr);
    std::erase_if(graph.weights, [&](const WeightInfo& weight) { return !needed.contains(weight.name); });
}

} // namespace jostle
