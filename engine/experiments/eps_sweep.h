#pragma once

#include "experiments/masking.h"

namespace jostle {

/// Sorted, without 0 and without repeats.
std::vector<double> positiveAscending(std::vector<double> eps);

/// One worker's means of taking an image through all values of ε, with as little work as its attack allows.
class EpsSweep {
public:
    struct Outcome {
        std::vector<bool> holds; ///< At each ε.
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
    double findBreakingPoint(const Search& search, MaskingEvidence& evidence);

    const Study& study_;
    AttackChoice attack_;
    std::vector<double> eps_;
    uint64_t seed_;
    StepHook checkpoint_;
    Attacker attacker_;
    std::optional<Session> judge_; ///< Of a one-step attack, which takes several ε in a batch.
    std::vector<float> adversarial_;
};

} // namespace jostle
