#include "model/network.h"

#include "kernels/kernels.h"
#include "model/metadata.h"
#include "model/model_outputs.h"
#include "ops/op.h"
#include "runtime/executor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

namespace jostle {
namespace {

/// Winograd's method rounds a little more than direct convolution, by a share of the largest value nearby.
/// That matters to a model with a wild weight, as a flipped exponent makes, and to one that rounds its sums.
bool bearsWinograd(const Graph& graph, const WeightSet& weights) {
    constexpr double wildSquares = 1e7;
    for (size_t index = 0; index < weights.size(); ++index)
        if (graph.weights[index].role != Role::Statistic &&
            !(kernels::sumOfSquares(weights[index]->values) < wildSquares))
            return false;
    return std::ranges::count(graph.nodes, "Round", &Node::op) == 0;
}

} // namespace

Network::Network(ModelFile file, const InputChoice& choice)
    : stored_(file), file_(std::move(file)), input_(inputOf(file_, choice)) {
    Graph& graph = file_.graph;
    takePixels(graph, input_);
    heads_ = takeHeads(file_);
    for (Head& head : heads_)
        takeStatedLoss(stored_, head, file_.warnings);
    pruneUnused(graph, file_.weights);
    takeLogOfProbabilities(file_, heads_);
    measure();
}

Network::Network(std::shared_ptr<const Network> base, WeightSet weights, bool mayOverflow)
    : stored_(base->stored_), file_(base->file_), input_(base->input_), heads_(base->heads_),
      multiplyAdds_(base->multiplyAdds_), streamBatch_(base->streamBatch_), base_(std::move(base)),
      mayOverflow_(mayOverflow) {
    file_.weights = std::move(weights);
}

Network::Network(const Network& base, const std::function<void(Graph&)>& rewrite)
    : stored_(base.stored_), file_(base.file_), input_(base.input_), heads_(base.heads_) {
    rewrite(stored_.graph);
    rewrite(file_.graph);
    measure();
}

void Network::measure() {
    allowsWinograd_ = bearsWinograd(graph(), weights());
    const ShapeTable shapes = inferShapes(graph(), 1);
    int64_t largest = 1;
    for (const Node& node : graph().nodes) {
        const Operand& output = shapes.at(node.output);
        if (!output.varies)
            continue;
        largest = std::max(largest, elementCount(output.shape));
        if (const LayerOp* layer = layerOf(node))
            multiplyAdds_ += static_cast<double>(layer->multiplyAdds(operandsOf(node, shapes), output.shape));
    }
    // A batch has as many samples as keep the largest activation within a core's own cache.
    constexpr int64_t cachedValues = 128 << 10;
    constexpr int64_t largestBatch = 32;
    if (keepsSamplesApart(graph()))
        streamBatch_ = static_cast<int64_t>(std::bit_floor(
            static_cast<uint64_t>(std::clamp<int64_t>(cachedValues / largest, 1, largestBatch))));
}

int Network::threadsForOneSample(int available) const {
    constexpr double multiplyAddsPerThread = 15e6;
    return static_cast<int>(std::clamp<double>(multiplyAdds_ / multiplyAddsPerThread, 1, available));
}

size_t Network::parameterCount() const {
    size_t count = 0;
    for (const TensorPtr& tensor : weights())
        count += tensor->values.size();
    return count;
}

Network::Compiled Network::compiled(const PlanOptions& options) const {
    std::unique_lock tableLock(mutex_);
    Slot& slot = plans_[options];
    tableLock.unlock();

    const std::scoped_lock lock(slot.mutex);
    if (slot.compiled.plan)
        return slot.compiled;
    PlanOptions wanted = options;
    wanted.allowsWinograd = options.allowsWinograd && allowsWinograd_ && !mayOverflow_;
    if (base_) {
        if (mayOverflow_ && !options.inputGradient && !options.weightGradients)
            wanted.catchesOverflow = true;
        const Compiled shared = base_->compiled(wanted);
        slot.compiled = {shared.plan, shared.plan->bind(weights(), shared.binding.get(), &packed_)};
    } else {
        const auto plan = compile(graph(), wanted);
        slot.compiled = {plan, plan->bind(weights(), nullptr, &packed_)};
    }
    return slot.compiled;
}

} // namespace jostle
