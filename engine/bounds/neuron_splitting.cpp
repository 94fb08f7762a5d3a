// β-CROWN: branch and bound over the signs of unstable ReLUs, with a part of the region in each lane.

#include "bounds/branching.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace jostle {
namespace {

using kernels::boundLanes;

// A part starts from its parent's values, so a few steps do, and more parts are worth more than further
// steps.
constexpr Ascent partAscent{.steps = 8, .slopeRate = 0.1F, .multiplierRate = 0.05F, .decay = 0.9F};
constexpr Ascent rootAscent{.steps = 50, .slopeRate = 0.5F, .decay = 0.94F};

/// One margin over the samples whose split neurons have the given signs. The lists go by the pass's slots.
struct Part {
    Difference margin;
    std::vector<int8_t> sides;
    std::vector<float> parameters;
    /// A part with nothing left to split is only tuned again, a few times.
    int retries = 0;
};

/// Keeps the few places with the highest scores.
class Shortlist {
public:
    static constexpr size_t length = 3;

    void offer(float score, size_t place) {
        if (score <= entries_.back().first)
            return;
        entries_.back() = {score, place};
        std::ranges::sort(entries_, std::greater());
    }
    std::optional<size_t> at(size_t rank) const {
        return entries_[rank].first >= 0 ? std::optional(entries_[rank].second) : std::nullopt;
    }

private:
    std::array<std::pair<float, size_t>, length> entries_{{{-1, 0}, {-1, 0}, {-1, 0}}};
};

class NeuronSplitting {
public:
    NeuronSplitting(Prover& prover, const BranchingTask& task)
        : prover_(prover), pass_(prover.pass()), task_(task) {}

    Decision run() {
        constexpr int mostRetries = 20;
        addRoots();
        while (!open_.empty()) {
            prover_.control().checkpoint();
            if (task_.isOutOfTime())
                return Decision::Undecided;
            loadBatch();
            const LaneBounds bounds = pass_.ascend(partAscent, 0);
            const auto lowest = std::ranges::min_element(std::span(bounds).first(batch_.size()));
            if (*lowest > 0)
                continue;
            if (task_.breaksAt(pass_.lowestPoint(static_cast<size_t>(&*lowest - bounds.data()))))
                return Decision::Broken;
            const Choices choices = chooseSplits();
            for (size_t lane = 0; lane < batch_.size(); ++lane) {
                if (bounds[lane] > 0)
                    continue;
                Part part = partIn(lane, batch_[lane].margin);
                part.retries = choices[lane] ? 0 : batch_[lane].retries + 1;
                if (part.retries > mostRetries)
                    return Decision::Undecided;
                addChildren(std::move(part), choices[lane]);
            }
        }
        return Decision::Certified;
    }

private:
    using Choices = std::array<std::optional<size_t>, boundLanes>;

    kernels::Tunable& tunableAt(size_t place) { return pass_.tunable(pass_.slots()[place]); }

    Part partIn(size_t lane, Difference margin) {
        const size_t count = pass_.slots().size();
        Part part{margin, std::vector<int8_t>(count), std::vector<float>(count)};
        for (size_t place = 0; place < count; ++place) {
            part.sides[place] = static_cast<int8_t>(tunableAt(place).side[lane]);
            part.parameters[place] = tunableAt(place).parameter[lane];
        }
        return part;
    }

    void addRoots() {
        const std::vector<double> bounds = prover_.bound(task_.region, task_.margins, BoundMethod::Alpha, 0);
        std::vector<Difference> unproven;
        for (size_t margin = 0; margin < bounds.size(); ++margin)
            if (bounds[margin] <= 0)
                unproven.push_back(task_.margins[margin]);
        for (size_t begin = 0; begin < unproven.size(); begin += boundLanes) {
            const auto margins =
                std::span(unproven).subspan(begin, std::min(boundLanes, unproven.size() - begin));
            pass_.aim(margins);
            pass_.resetTunables();
            pass_.ascend(rootAscent, 0);
            for (size_t lane = 0; lane < margins.size(); ++lane)
                open_.push_back(partIn(lane, margins[lane]));
        }
    }

    /// Every part has to be proven, so the order is free. The newest go first, which keeps few of them
    /// waiting.
    void loadBatch() {
        const auto first = open_.end() - static_cast<std::ptrdiff_t>(std::min(boundLanes, open_.size()));
        batch_.assign(std::make_move_iterator(first), std::make_move_iterator(open_.end()));
        open_.erase(first, open_.end());
        std::vector<Difference> margins;
        std::ranges::transform(batch_, std::back_inserter(margins), &Part::margin);
        pass_.aim(margins);
        for (size_t place = 0; place < pass_.slots().size(); ++place) {
            kernels::Tunable& tunable = tunableAt(place);
            for (size_t lane = 0; lane < batch_.size(); ++lane) {
                tunable.side[lane] = batch_[lane].sides[place];
                tunable.parameter[lane] = batch_[lane].parameters[place];
            }
        }
    }

    /// Returns the bound of the worse child in each lane, if it splits its candidate. The lanes stay as they
    /// are.
    LaneBounds worseChildren(const Choices& candidates) {
        LaneBounds worse;
        worse.fill(INFINITY);
        std::array<float, boundLanes> slopes{};
        const auto forEachCandidate = [&](const auto& visit) {
            for (size_t lane = 0; lane < batch_.size(); ++lane)
                if (const std::optional<size_t> place = candidates[lane])
                    visit(tunableAt(*place), lane);
        };
        forEachCandidate([&](kernels::Tunable& tunable, size_t lane) {
            slopes[lane] = std::exchange(tunable.parameter[lane], 0);
        });
        for (const float side : {1.0F, -1.0F}) {
            forEachCandidate([side](kernels::Tunable& tunable, size_t lane) { tunable.side[lane] = side; });
            std::ranges::transform(worse, pass_.tunedBounds(), worse.begin(), std::ranges::min);
        }
        forEachCandidate([&](kernels::Tunable& tunable, size_t lane) {
            tunable.side[lane] = 0;
            tunable.parameter[lane] = slopes[lane];
        });
        return worse;
    }

    /// This is kFSB: two scores each name a few neurons, and a bound without tuning decides among those.
    Choices chooseSplits() {
        const Relaxation& relaxation = prover_.relaxation();
        std::array<Shortlist, boundLanes> byGain;
        std::array<Shortlist, boundLanes> byIntercept;
        for (size_t place = 0; place < pass_.slots().size(); ++place) {
            const uint32_t neuron = relaxation.unstable()[pass_.slots()[place]];
            const kernels::NeuronLines& lines = relaxation.lines()[neuron];
            const float bias = prover_.model().biases()[neuron];
            const kernels::Tunable& tunable = tunableAt(place);
            for (size_t lane = 0; lane < batch_.size(); ++lane) {
                if (tunable.side[lane] != 0)
                    continue;
                const float coefficient = pass_.coefficient(neuron, lane);
                const float intercept = std::min(coefficient, 0.0F) * lines.upperIntercept;
                const float ofBias = std::min(coefficient * bias * (lines.upperSlope - 1),
                                              coefficient * bias * lines.upperSlope);
                byGain[lane].offer(std::abs(intercept + ofBias), place);
                byIntercept[lane].offer(-intercept, place);
            }
        }

        Choices choices;
        LaneBounds best{};
        for (const auto* lists : {&byGain, &byIntercept}) {
            for (size_t rank = 0; rank < Shortlist::length; ++rank) {
                Choices candidates;
                std::ranges::transform(*lists, candidates.begin(),
                                       [rank](const Shortlist& list) { return list.at(rank); });
                const LaneBounds worse = worseChildren(candidates);
                for (size_t lane = 0; lane < batch_.size(); ++lane) {
                    if (candidates[lane] && (!choices[lane] || worse[lane] > best[lane])) {
                        choices[lane] = candidates[lane];
                        best[lane] = worse[lane];
                    }
                }
            }
        }
        return choices;
    }

    void addChildren(Part part, std::optional<size_t> place) {
        if (place) {
            part.parameters[*place] = 0;
            part.sides[*place] = 1;
            open_.push_back(part);
            part.sides[*place] = -1;
        }
        open_.push_back(std::move(part));
    }

    Prover& prover_;
    LinearPass& pass_;
    const BranchingTask& task_;
    std::vector<Part> open_;
    std::vector<Part> batch_;
};

} // namespace

Decision splitNeurons(Prover& prover, const BranchingTask& task) {
    return NeuronSplitting(prover, task).run();
}

} // namespace jostle
