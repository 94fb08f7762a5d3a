#pragma once

#include "experiments/common/masking.h"
#include "experiments/common/sample_prover.h"

namespace jostle {

/// Sorts the values, and drops 0 and repeats.
std::vector<double> positiveAscending(std::vector<double> eps);

/// One worker's means of taking an image through all values of ε, with as little work as its attack allows.
class EpsSweep {
public:
    struct Outcome {
        std::vector<bool> holds; ///< This says for each ε whether the image holds.
        double breaking = 0;
        MaskingEvidence evidence;
    };

    /// `eps` is positive and ascending. `study` and `control` must outlive it.
    EpsSweep(const Study& study, AttackChoice attack, std::vector<double> eps, uint64_t seed,
             const Control& control);

    void setWeights(const WeightSet& weights, bool catchOverflow);
    Outcome run(size_t sample, const Goal& goal, bool probe);

private:
    void tryEach(Search& search, const Goal& goal, Outcome& outcome);
    /// The first `proven` values of ε are known to hold.
    double findBreakingPoint(const Search& search, size_t proven, MaskingEvidence& evidence);
    size_t countProven(const Attacker::Task& task);

    const Study& study_;
    AttackChoice attack_;
    std::vector<double> eps_;
    uint64_t seed_;
    StepHook checkpoint_;
    Attacker attacker_;
    std::optional<Session> judge_; ///< A one-step attack has several ε judged in one batch.
    std::vector<float> adversarial_;
    std::optional<SampleProver> prover_; ///< It is there if a bound is quicker than an attack that fails.
};

} // namespace jostle
