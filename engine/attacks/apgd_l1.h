#pragma once

#include "attacks/search.h"

#include <vector>

namespace jostle {

/// One run of APGD in L1. It steps on a few values only, and tunes their number as well as the step's length.
class ApgdInL1 {
public:
    /// Its arguments must outlive it.
    ApgdInL1(const Problem& problem, const Objective& objective, const StepHook& onStep);

    void climb(const Ball& ball, const RandomKey& key, BestPoint& best);

private:
    /// Goes on until `lastStep`, and ends at the highest point. Without `best`, a success doesn't count.
    void climbWithin(const Ball& ball, int lastStep, BestPoint* best);
    void stepOnSteepest(const Ball& ball, double count, float length);

    const Problem& problem_;
    const Objective& objective_;
    const StepHook& onStep_;
    int steps_;
    int step_ = 0;
    std::vector<float> point_;
    std::vector<float> gradient_;
    std::vector<float> marks_;
};

} // namespace jostle
