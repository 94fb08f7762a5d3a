#include "experiments/common/eps_sweep.h"

#include "bounds/bound_rules.h"

#include <algorithm>

namespace jostle {

namespace {

/// CROWN costs some hundred gradients on a small model, so it pays where a failing attack takes many more.
bool boundsPay(const Study& study, const AttackChoice& attack) {
    constexpr double smallModel = 3e6;
    constexpr double manySteps = 1000;
    const SettingValues settings = attack.allSettings();
    const bool isLong =
        attackNamed(attack.name).usesDlr || (settings.contains("steps") && settings.at("steps") >= manySteps);
    return attackNamed(attack.name).kind == Attack::Kind::Iterative && isLong && hasBounds(attack.norm) &&
           study.network().multiplyAdds() <= smallModel;
}

/// Returns null for a model that bounds refuse, on which the attack simply does all the work.
std::shared_ptr<const LayeredModel> layerModelIfAny(const Study& study) {
    try {
        return layerModel(study.classifier, study.headIndex);
    } catch (const InputError&) {
        return nullptr;
    }
}

} // namespace

std::vector<double> positiveAscending(std::vector<double> eps) {
    std::erase(eps, 0);
    std::ranges::sort(eps);
    eps.erase(std::ranges::unique(eps).begin(), eps.end());
    return eps;
}

EpsSweep::EpsSweep(const Study& study, AttackChoice attack, std::vector<double> eps, uint64_t seed,
                   const Control& control)
    : study_(study), attack_(std::move(attack)), eps_(std::move(eps)), seed_(seed),
      checkpoint_([&control](double) { control.checkpoint(); }), attacker_(study, 1, attack_.precision) {
    if (const auto model = boundsPay(study, attack_) ? layerModelIfAny(study) : nullptr)
        prover_.emplace(study, model, attack_.norm, control);
    if (attackNamed(attack_.name).kind != Attack::Kind::OneStep)
        return;
    // The ε values in as few batches as fit, all about as full.
    const int64_t values = std::max<int64_t>(std::ssize(eps_), 1);
    const int64_t batches = (values + study.network().streamBatch() - 1) / study.network().streamBatch();
    judge_.emplace(study.classifier, PlanOptions{.batch = (values + batches - 1) / batches});
    adversarial_.resize(study.classifier.input().count());
}

void EpsSweep::setWeights(const WeightSet& weights, bool catchOverflow) {
    // The bounds are those of the loaded weights.
    if (weights != study_.network().weights())
        prover_.reset();
    attacker_.setWeights(weights, catchOverflow);
    if (judge_)
        judge_->setWeights(weights, catchOverflow);
}

EpsSweep::Outcome EpsSweep::run(size_t sample, const Goal& goal, bool probe) {
    const Attacker::Task task{std::make_shared<const Image>(study_.samples.image(sample)), attack_, goal,
                              attackKey(study_, seed_, sample), true};
    Search& search = attacker_.begin(task);
    Outcome outcome;
    if (judge_) {
        tryEach(search, goal, outcome);
    } else {
        outcome.breaking = attackNamed(attack_.name).kind == Attack::Kind::MinimumNorm
                               ? search.smallestDistance(checkpoint_)
                               : findBreakingPoint(search, countProven(task), outcome.evidence);
        for (const double eps : eps_)
            outcome.holds.push_back(eps < outcome.breaking);
    }
    outcome.evidence.withoutGradient = attacker_.victim().gradientFailed() ? 1 : 0;

    if (probe) {
        const auto firstBroken = std::ranges::lower_bound(eps_, outcome.breaking);
        const double held = firstBroken == eps_.begin() ? 0 : *std::prev(firstBroken);
        outcome.evidence.probed = 1;
        outcome.evidence.queriesWonProbe =
            queriesWinProbe(attacker_, task, held, outcome.breaking, checkpoint_) ? 1 : 0;
    }
    return outcome;
}

void EpsSweep::tryEach(Search& search, const Goal& goal, Outcome& outcome) {
    std::vector<bool>& holds = outcome.holds;
    while (holds.size() < eps_.size()) {
        checkpoint_(0);
        const size_t rows = std::min(judge_->batch(), eps_.size() - holds.size());
        for (size_t row = 0; row < rows; ++row) {
            search.run(eps_[holds.size() + row], adversarial_, checkpoint_);
            judge_->setInput(row, adversarial_);
        }
        judge_->forward();
        for (size_t row = 0; row < rows; ++row)
            holds.push_back(!goal.isMetBy(study_.classifier.heads, judge_->prediction(row)));
    }
    const auto first = static_cast<size_t>(std::find(holds.begin(), holds.end(), false) - holds.begin());
    outcome.breaking = first < eps_.size() ? eps_[first] : INFINITY;
}

size_t EpsSweep::countProven(const Attacker::Task& task) {
    const Aim& aim = task.goal.aims.front();
    if (!prover_ || aim.target == aim.label)
        return 0;
    prover_->select(task.original->pixels, aim.label);
    return prover_->countProven(eps_);
}

/// A success ends within a few steps and a failure takes them all, so the search leans to the top. It asks
/// about the same values with or without proofs, and so comes to the same result.
double EpsSweep::findBreakingPoint(const Search& search, size_t proven, MaskingEvidence& evidence) {
    constexpr size_t lean = 5;
    size_t broken = eps_.size();
    for (size_t held = 0; held < broken;) {
        const size_t probe = broken - 1 - (broken - held - 1) / lean;
        if (probe >= proven && attacker_.breaksAt(eps_[probe], checkpoint_)) {
            broken = probe;
            evidence.queriesWon = search.queriesBeatGradients() ? 1 : 0;
        } else {
            held = probe + 1;
        }
    }
    return broken < eps_.size() ? eps_[broken] : INFINITY;
}

} // namespace jostle
