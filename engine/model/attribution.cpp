#include "model/attribution.h"

#include "ops/op.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

namespace jostle {
namespace {

Tensor gradCamOf(const Shape& shape, std::span<const float> features, std::span<const float> gradient) {
    Tensor map = Tensor::filled({shape[2], shape[3]}, 0);
    const size_t area = map.values.size();
    for (size_t at = 0; at < features.size(); at += area) {
        const std::span<const float> slopes = gradient.subspan(at, area);
        const double weight = std::accumulate(slopes.begin(), slopes.end(), 0.0) / static_cast<double>(area);
        for (size_t i = 0; i < area; ++i)
            map.values[i] += static_cast<float>(weight) * features[at + i];
    }
    for (float& value : map.values)
        value = std::isfinite(value) ? std::max(value, 0.0F) : 0;
    return map;
}

} // namespace

std::string featureMapOf(const Graph& graph, size_t head) {
    const ShapeTable shapes = inferShapes(graph, 1);
    std::set<std::string> needed{graph.outputs[head]};
    for (const Node& node : std::views::reverse(graph.nodes))
        if (needed.contains(node.output))
            needed.insert(node.inputs.begin(), node.inputs.end());

    std::string last;
    // A block is a convolution and the nodes after it that keep its height and width, such as its activation.
    std::set<std::string> block;
    const auto continuesBlock = [&](const Node& node, const Shape& shape) {
        if (node.op == "Transpose" || node.op == "Reshape")
            return false;
        if (std::ranges::none_of(node.inputs, [&](const std::string& name) { return block.contains(name); }))
            return false;
        const Shape& before = shapes.at(last).shape;
        return shape[2] == before[2] && shape[3] == before[3];
    };
    for (const Node& node : graph.nodes) {
        const Shape& shape = shapes.at(node.output).shape;
        if (!needed.contains(node.output) || shape.size() != 4 || shape[0] != 1 || shape[2] * shape[3] == 1)
            continue;
        const LayerOp* layer = layerOf(node);
        if (layer != nullptr && layer->makesFeatureMaps())
            block.clear();
        else if (!continuesBlock(node, shape))
            continue;
        last = node.output;
        block.insert(last);
    }
    return last;
}

Attributor::Attributor(const Classifier& classifier, size_t head, int threads)
    : input_(classifier.input()), head_(head), layer_(featureMapOf(classifier.network->graph(), head)),
      session_(classifier, {.inputGradient = true, .threads = threads, .watched = layer_}) {}

Attribution Attributor::attribute(std::span<const float> pixels, int classIndex, const WeightSet& weights) {
    session_.setWeights(weights);
    session_.setInput(0, pixels);
    session_.forward();
    std::vector<float> slopes(session_.logits(head_).size(), 0);
    if (slopes.size() == 1)
        slopes[0] = classIndex == 1 ? 1 : -1;
    else
        slopes[static_cast<size_t>(classIndex)] = 1;
    std::vector<float> gradient(pixels.size());
    session_.backward(head_, slopes, gradient);

    Attribution result{.saliency = Tensor::filled({input_.height, input_.width}, 0)};
    for (size_t i = 0; i < gradient.size(); ++i) {
        float& pixel = result.saliency.values[i / static_cast<size_t>(input_.channels)];
        if (std::isfinite(gradient[i]))
            pixel = std::max(pixel, std::abs(gradient[i]));
    }
    const Executor& executor = session_.executor();
    if (!layer_.empty())
        result.gradCam = gradCamOf(executor.plan().program().watched->shape, executor.watched(),
                                   executor.watchedGradient());
    return result;
}

} // namespace jostle
