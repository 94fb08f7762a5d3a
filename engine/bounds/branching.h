#pragma once

#include "bounds/prover.h"

namespace jostle {

enum class Decision { Certified, Broken, Undecided };

struct BranchingTask {
    const Region& region;
    std::span<const Difference> margins;
    std::function<bool()> isOutOfTime;
    /// Whether the model itself gets this sample of the region wrong.
    std::function<bool(const std::vector<float>&)> breaksAt;
};

/// Cuts the region into parts until each is proven, a sample breaks, or the time is up. It splits the box of
/// a model with few inputs, and otherwise the unstable ReLUs.
Decision branchAndBound(Prover& prover, const BranchingTask& task);

// `branchAndBound` chooses between these two.
Decision splitInputs(Prover& prover, const BranchingTask& task);
Decision splitNeurons(Prover& prover, const BranchingTask& task);

} // namespace jostle
