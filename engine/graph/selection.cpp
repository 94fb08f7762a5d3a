#include "graph/selection.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <set>

namespace jostle {
namespace {

[[noreturn]] void refusePattern(const Graph& graph, const std::string& pattern) {
    std::vector<std::string> names;
    for (const WeightInfo& weight : graph.weights) {
        const std::string name =
            pattern.starts_with("role:") ? fmt::format("role:{}", nameOf(weight.role)) : weight.name;
        if (std::ranges::count(names, name) == 0)
            names.push_back(name);
    }
    refuse("No tensor matches \"{}\". The model has: {}.", pattern, joinSome(names, 6));
}

} // namespace

std::vector<size_t> selectWeights(const Graph& graph, const std::vector<std::string>& patterns) {
    // A tensor's own name may have a * or a ? in it.
    std::map<std::string_view, size_t> known;
    for (size_t index = 0; index < graph.weights.size(); ++index)
        known[graph.weights[index].name] = index;
    std::set<size_t> chosen;
    for (std::string pattern : patterns) {
        // TensorFlow names a variable's value with ":0" at the end, which the readers leave out.
        if (pattern.ends_with(":0") &&
            std::ranges::none_of(known, [](const auto& entry) { return entry.first.ends_with(":0"); }))
            pattern.resize(pattern.size() - 2);
        if (const auto named = known.find(pattern); named != known.end()) {
            chosen.insert(named->second);
            continue;
        }
        bool matched = false;
        for (size_t index = 0; index < graph.weights.size(); ++index) {
            const WeightInfo& weight = graph.weights[index];
            if (pattern.starts_with("role:") ? pattern.substr(5) == nameOf(weight.role)
                                             : matchesGlob(pattern, weight.name)) {
                chosen.insert(index);
                matched = true;
            }
        }
        if (!matched)
            refusePattern(graph, pattern);
    }
    return {chosen.begin(), chosen.end()};
}

} // namespace jostle
