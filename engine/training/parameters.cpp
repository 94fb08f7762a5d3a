#include "training/parameters.h"

#include "graph/selection.h"
#include "ops/op.h"
#include "training/stated_terms.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {
namespace {

/// Where a weight first meets values that depend on the input, maybe after being transposed or reshaped.
struct Use {
    const Node* node = nullptr;
    size_t position = 0;
};

std::vector<Use> firstUses(const Graph& graph, const ShapeTable& shapes) {
    std::map<std::string, std::vector<size_t>> origins;
    for (size_t index = 0; index < graph.weights.size(); ++index)
        origins[graph.weights[index].name] = {index};
    std::vector<Use> uses(graph.weights.size());
    for (const Node& node : graph.nodes) {
        for (size_t position = 0; position < node.inputs.size(); ++position) {
            for (const size_t weight : std::vector(origins[node.inputs[position]])) {
                if (shapes.at(node.output).varies) {
                    if (uses[weight].node == nullptr)
                        uses[weight] = {&node, position};
                } else if (std::ranges::count(origins[node.output], weight) == 0) {
                    origins[node.output].push_back(weight);
                }
            }
        }
    }
    return uses;
}

bool isLearned(const WeightInfo& weight, const Use& use, const ShapeTable& shapes) {
    if (use.node == nullptr || weight.isConstant || weight.role == Role::Statistic)
        return false;
    return opOf(*use.node).learns(weight, shapes.at(use.node->output).shape);
}

Parameters::Start freshStartOf(const WeightInfo& weight, const Use& use, const ShapeTable& shapes) {
    const LayerOp* layer = layerOf(*use.node);
    if (weight.role == Role::Kernel && layer != nullptr) {
        const auto fanIn = static_cast<double>(layer->fanIn(operandsOf(*use.node, shapes), use.position));
        return {.spread = static_cast<float>(std::sqrt(6 / fanIn))};
    }
    if (weight.role == Role::Scale)
        return {.centre = 1};
    if (weight.role == Role::Bias)
        return {.centre = 0};
    if (const std::optional<float> value = opOf(*use.node).initialValue())
        return {.centre = *value};
    return {.spread = 0.03F};
}

std::set<size_t> frozenWeights(const ModelFile& file, const std::vector<std::string>& patterns) {
    std::set<size_t> frozen;
    for (size_t index = 0; index < file.graph.weights.size(); ++index) {
        const auto terms = file.training.tensors.find(file.graph.weights[index].name);
        if (terms != file.training.tensors.end() && terms->second.frozen)
            frozen.insert(index);
    }
    for (const std::string& pattern : patterns) {
        const bool thaws = pattern.starts_with('!');
        for (const size_t index : selectWeights(file.graph, {pattern.substr(thaws ? 1 : 0)})) {
            if (thaws)
                frozen.erase(index);
            else
                frozen.insert(index);
        }
    }
    return frozen;
}

} // namespace

Parameters::Parameters(std::shared_ptr<const Network> network, const std::vector<std::string>& frozen)
    : network_(std::move(network)) {
    const Graph& graph = network_->graph();
    const ShapeTable shapes = inferShapes(graph, 1);
    const std::vector<Use> uses = firstUses(graph, shapes);
    const std::set<size_t> fixed = frozenWeights(network_->file(), frozen);
    std::map<std::string, size_t> statistics;
    for (size_t index = 0; index < graph.weights.size(); ++index) {
        const WeightInfo& weight = graph.weights[index];
        if (fixed.contains(index))
            continue;
        if (weight.role == Role::Statistic)
            statistics[weight.name] = index;
        if (isLearned(weight, uses[index], shapes))
            learned_.push_back(append(index, freshStartOf(weight, uses[index], shapes)));
    }
    learnedSize_ = size_;
    if (learned_.empty() && fixed.empty())
        refuse("The model has no weights to train.");
    if (learned_.empty() && frozen.empty())
        refuse("The model's file freezes every layer, so there is nothing to train. Thaw them with --freeze "
               "'!*'.");
    if (learned_.empty())
        refuse("Every tensor is frozen, so there is nothing to train.");
    std::vector<std::string> learnedNames;
    learnedNames.reserve(learned_.size());
    for (const Slot& slot : learned_)
        learnedNames.push_back(graph.weights[slot.weight].name);
    refuseObstacles(network_->file().training, learnedNames);

    std::map<std::string, int> readers;
    for (const Node& node : graph.nodes)
        for (const std::string& input : node.inputs)
            ++readers[input];
    const auto isOwn = [&](const std::string& name) {
        return statistics.contains(name) && readers[name] == 1;
    };
    const bool takesBatches = keepsSamplesApart(graph);
    for (const Node& node : graph.nodes) {
        const Operand& output = shapes.at(node.output);
        const std::optional<RunningStatistics> running = opOf(node).runningStatistics(node);
        if (!running || !takesBatches || !output.varies || !isOwn(running->mean) || !isOwn(running->variance))
            continue;
        const Slot mean = append(statistics[running->mean], {.centre = 0});
        const Slot variance = append(statistics[running->variance], {.centre = 1});
        norms_.push_back({.node = node.output,
                          .mean = mean,
                          .variance = variance,
                          .momentum = running->momentum,
                          .oneValueEach = elementCount(output.shape) == output.shape[1]});
    }
}

Parameters::Slot Parameters::append(size_t weight, Start start) {
    const Slot slot{weight, size_, network_->weights()[weight]->values.size()};
    size_ += slot.count;
    all_.emplace_back(slot, start);
    return slot;
}

std::vector<float> Parameters::loaded() const {
    std::vector<float> values(size_);
    for (const auto& [slot, start] : all_)
        std::ranges::copy(network_->weights()[slot.weight]->values, &values[slot.offset]);
    return values;
}

std::vector<float> Parameters::fresh(const RandomKey& key) const {
    std::vector<float> values(size_);
    for (const auto& [slot, start] : all_) {
        const std::span<float> own = std::span(values).subspan(slot.offset, slot.count);
        key.with(network_->graph().weights[slot.weight].name).fillSymmetric(own);
        for (float& value : own)
            value = start.centre + start.spread * value;
    }
    return values;
}

WeightSet Parameters::weightsWith(std::span<const float> values) const {
    WeightSet weights = network_->weights();
    for (const auto& [slot, start] : all_) {
        const std::span<const float> own = values.subspan(slot.offset, slot.count);
        weights[slot.weight] =
            std::make_shared<const Tensor>(Tensor{weights[slot.weight]->shape, {own.begin(), own.end()}});
    }
    return weights;
}

std::vector<float*> Parameters::placesIn(std::span<float> values) const {
    std::vector<float*> places(network_->weights().size(), nullptr);
    for (const auto& [slot, start] : all_)
        places[slot.weight] = &values[slot.offset];
    return places;
}

PlanOptions Parameters::planOptions(int64_t batch, int threads) const {
    PlanOptions options{.batch = batch, .threads = threads, .weightGradients = true};
    for (size_t index = 0; index < network_->weights().size(); ++index)
        options.fixedWeights.insert(index);
    for (const Slot& slot : learned_)
        options.fixedWeights.erase(slot.weight);
    for (const Norm& norm : norms_)
        options.trainingNodes.insert(norm.node);
    const ShapeTable shapes = inferShapes(network_->graph(), 1);
    for (const Node& node : network_->graph().nodes)
        if (node.op == "Dropout" && shapes.at(node.output).varies && node.real("ratio") > 0 &&
            node.real("ratio") < 1)
            options.trainingNodes.insert(node.output);
    return options;
}

} // namespace jostle
