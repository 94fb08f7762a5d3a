#include "bounds/branching.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace jostle {
namespace {

/// Returns the input along which the last bound loses most, or nothing if the box can't be halved any more.
std::optional<uint32_t> inputToSplit(const LinearPass& pass, const Region& box) {
    // Lines can cancel on an input that still widens the neurons' intervals, so none has the weight 0.
    double mean = 1e-30;
    for (const uint32_t input : pass.plannedInputs())
        mean += std::abs(pass.coefficient(input, 0)) / static_cast<double>(box.lows.size());
    std::optional<uint32_t> best;
    double bestLoss = 0;
    for (uint32_t input = 0; input < box.lows.size(); ++input) {
        const bool isPlanned = std::ranges::count(pass.plannedInputs(), input) > 0;
        const double slope = isPlanned ? std::abs(pass.coefficient(input, 0)) : 0;
        const double loss = (slope + mean) * (box.highs[input] - box.lows[input]);
        const float middle = std::midpoint(box.lows[input], box.highs[input]);
        if (loss > bestLoss && box.lows[input] < middle && middle < box.highs[input]) {
            best = input;
            bestLoss = loss;
        }
    }
    return best;
}

} // namespace

Decision splitInputs(Prover& prover, const BranchingTask& task) {
    struct Part {
        Region box;
        std::vector<Difference> open; ///< These margins are not proven over the box yet.
    };
    std::vector<Part> parts{{task.region, {task.margins.begin(), task.margins.end()}}};
    while (!parts.empty()) {
        Part part = std::move(parts.back());
        parts.pop_back();
        const std::vector<double> bounds = prover.bound(part.box, part.open, BoundMethod::Crown);
        const auto lowest = std::ranges::min_element(bounds);
        if (*lowest > 0)
            continue;
        prover.pass().aim({&part.open[static_cast<size_t>(lowest - bounds.begin())], 1});
        prover.pass().plainBounds();
        if (task.breaksAt(prover.pass().lowestPoint(0)))
            return Decision::Broken;
        const std::optional<uint32_t> input = inputToSplit(prover.pass(), part.box);
        if (!input || task.isOutOfTime())
            return Decision::Undecided;

        Part lower{part.box};
        for (size_t margin = 0; margin < bounds.size(); ++margin)
            if (bounds[margin] <= 0)
                lower.open.push_back(part.open[margin]);
        Part upper = lower;
        const float middle = std::midpoint(part.box.lows[*input], part.box.highs[*input]);
        lower.box.highs[*input] = lower.box.centre[*input] = middle;
        upper.box.lows[*input] = upper.box.centre[*input] = middle;
        parts.push_back(std::move(lower));
        parts.push_back(std::move(upper));
    }
    return Decision::Certified;
}

Decision branchAndBound(Prover& prover, const BranchingTask& task) {
    constexpr size_t fewInputs = 20;
    const Region& region = task.region;
    size_t movable = 0;
    for (size_t input = 0; input < region.lows.size(); ++input)
        movable += region.lows[input] < region.highs[input] ? 1 : 0;
    return movable <= fewInputs && !region.l2Radius ? splitInputs(prover, task) : splitNeurons(prover, task);
}

} // namespace jostle
