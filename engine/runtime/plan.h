#pragma once

#include "graph/graph.h"
#include "runtime/block_pool.h"
#include "runtime/memory_plan.h"

namespace jostle {

/// A weight set, folded and packed for one plan. Immutable, so threads share it.
struct Binding {
    WeightSet weights;
    std::vector<std::shared_ptr<std::byte>> constants; ///< The memory of each constant buffer, by its id.
};

/// Lets a tensor's own memory serve as one of a binding's constants.
std::shared_ptr<std::byte> viewOf(const TensorPtr& tensor);

/// A compiled graph. Immutable, so threads share it; each runs it with its own `Executor`.
class Plan {
public:
    Plan(Program program, int threads);

    /// Folds and packs only what depends on tensors that `previous` doesn't share with `weights`. With a
    /// `pool`, the binding shares whatever another plan has packed in the same way.
    std::shared_ptr<const Binding> bind(const WeightSet& weights, const Binding* previous = nullptr,
                                        BlockPool* pool = nullptr) const;

    /// The first forward step that a change to this weight reaches.
    size_t firstStepUsing(size_t weight) const;

    const Program& program() const { return program_; }
    const MemoryPlan& memory() const { return memory_; }
    int threads() const { return threads_; }

private:
    Program program_;
    MemoryPlan memory_;
    int threads_;
    std::vector<bool> readByPasses_;
};

} // namespace jostle
