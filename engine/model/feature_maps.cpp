#include "model/feature_maps.h"

#include "core/error.h"
#include "io/text.h"
#include "ops/op.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace jostle {
namespace {

/// The nodes that depend on the input and that the head depends on, in order.
std::vector<const Node*> nodesLeadingTo(const Graph& graph, size_t head, const ShapeTable& shapes) {
    std::set<std::string> needed{graph.outputs[head]};
    std::vector<const Node*> nodes;
    for (const Node& node : std::views::reverse(graph.nodes)) {
        if (needed.contains(node.output) && shapes.at(node.output).varies) {
            needed.insert(node.inputs.begin(), node.inputs.end());
            nodes.push_back(&node);
        }
    }
    std::ranges::reverse(nodes);
    return nodes;
}

/// The values through which all that the head knows of the image passes. A block's output is one of them.
std::set<std::string> bottlenecksOf(const std::vector<const Node*>& nodes, const ShapeTable& shapes) {
    std::set<std::string> bottlenecks;
    std::set<std::string> awaited;
    for (const Node* node : std::views::reverse(nodes)) {
        awaited.erase(node->output);
        if (awaited.empty())
            bottlenecks.insert(node->output);
        for (const std::string& input : node->inputs)
            if (shapes.at(input).varies)
                awaited.insert(input);
    }
    return bottlenecks;
}

/// Follows the grid of each convolution through the nodes after it, however they order its axes.
class GridFollower {
public:
    /// Returns the node's output as a map, if it is one with its channels first.
    std::optional<FeatureMap> follow(const Node& node, const Shape& shape) {
        if (shape.size() != 4 || shape[0] != 1)
            return std::nullopt;
        const LayerOp* layer = layerOf(node);
        if (layer != nullptr && layer->makesFeatureMaps() && shape[2] * shape[3] > 1) {
            latest_ = {node.output, shape[2], shape[3]};
            channels_ = shape[1];
            orders_ = {{node.output, usualOrder}};
            return latest_;
        }
        const auto source = std::ranges::find_if(
            node.inputs, [&](const std::string& name) { return orders_.contains(name); });
        if (source == node.inputs.end() || node.op == "Reshape")
            return std::nullopt;
        Shape order = orders_.at(*source);
        if (node.op == "Transpose") {
            const Shape before = order;
            std::ranges::transform(node.integers("perm"), order.begin(),
                                   [&](int64_t axis) { return before[static_cast<size_t>(axis)]; });
        }
        const auto extentOf = [&](int64_t axis) {
            return shape[static_cast<size_t>(std::ranges::find(order, axis) - order.begin())];
        };
        if (extentOf(2) != latest_.height || extentOf(3) != latest_.width)
            return std::nullopt;
        orders_[node.output] = order;
        if (order != usualOrder)
            return std::nullopt;
        return FeatureMap{node.output, latest_.height, latest_.width};
    }

    /// Returns the node's output as a map, if it has a token for each cell of the latest grid.
    std::optional<FeatureMap> asTokens(const Node& node, const Shape& shape) const {
        constexpr int64_t mostExtraTokens = 8;
        const int64_t cells = latest_.height * latest_.width;
        if (shape.size() != 3 || shape[0] != 1 || shape[2] != channels_ || shape[1] < cells ||
            shape[1] > cells + mostExtraTokens)
            return std::nullopt;
        return FeatureMap{node.output, latest_.height, latest_.width, true};
    }

private:
    inline static const Shape usualOrder{0, 1, 2, 3};

    FeatureMap latest_;
    int64_t channels_ = 0;
    std::map<std::string, Shape> orders_;
};

} // namespace

std::vector<FeatureMap> featureMapsOf(const Graph& graph, size_t head) {
    const ShapeTable shapes = inferShapes(graph, 1);
    const std::vector<const Node*> nodes = nodesLeadingTo(graph, head, shapes);
    const std::set<std::string> bottlenecks = bottlenecksOf(nodes, shapes);
    GridFollower grid;
    std::vector<FeatureMap> maps;
    size_t upToDefault = 0;
    for (const Node* node : nodes) {
        const Shape& shape = shapes.at(node->output).shape;
        if (const auto map = grid.follow(*node, shape)) {
            maps.push_back(*map);
            upToDefault = maps.size();
        } else if (const auto tokens = grid.asTokens(*node, shape);
                   tokens && bottlenecks.contains(node->output)) {
            maps.push_back(*tokens);
        }
        // After the last attention the class token alone may matter, which leaves the cells without a
        // gradient.
        if (node->op == "Softmax" && shape.size() > 2)
            upToDefault = maps.size();
    }
    maps.resize(upToDefault);
    return maps;
}

FeatureMap chooseFeatureMap(const Graph& graph, size_t head, const std::string& name) {
    const std::vector<FeatureMap> maps = featureMapsOf(graph, head);
    if (maps.empty())
        refuse("Grad-CAM needs a convolution over the image, and this model has none. Use the saliency map.");
    std::vector<std::string> names;
    for (const FeatureMap& map : std::views::reverse(maps)) {
        if (name.empty() || name == map.name())
            return map;
        if (std::ranges::count(names, map.name()) == 0)
            names.push_back(map.name());
    }
    refuse("Grad-CAM has no layer \"{}\" to look at. From the last one back, it has: {}.", name,
           joinSome(names, 8));
}

} // namespace jostle
