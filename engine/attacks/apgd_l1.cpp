#include "attacks/apgd_l1.h"

#include "attacks/norms/knapsack.h"
#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jostle {

ApgdInL1::ApgdInL1(const Problem& problem, const Objective& objective, const StepHook& onStep)
    : problem_(problem), objective_(objective), onStep_(onStep), steps_(problem.whole("steps")),
      point_(problem.original.pixels.size()), gradient_(point_.size()), marks_(point_.size()) {}

void ApgdInL1::climb(const Ball& ball, const RandomKey& key, BestPoint& best) {
    // Wider balls come first, since the search finds the values that matter more easily in those.
    const Ball triple = problem_.ball(3 * ball.radius);
    triple.randomPoint(key, point_, true);
    climbWithin(triple, 3 * steps_ / 10, nullptr);
    climbWithin(problem_.ball(2 * ball.radius), 6 * steps_ / 10, nullptr);
    climbWithin(ball, steps_, &best);
}

void ApgdInL1::climbWithin(const Ball& ball, int lastStep, BestPoint* best) {
    Victim& victim = problem_.victim;
    const int firstStep = step_;
    const int period = std::max(4 * (lastStep - firstStep) / 100, 1);
    ball.project(point_);
    std::vector<float> highest = point_;
    double highestLoss = -INFINITY;
    double support = l0Norm()->distance(point_, ball.centre);
    float length = ball.radius;

    for (;; ++step_) {
        const Victim::Reading reading = victim.evaluate(point_, objective_);
        if (reading.objective > highestLoss) {
            highestLoss = reading.objective;
            highest = point_;
        }
        if (best != nullptr)
            best->consider(point_, reading);
        if (step_ == lastStep || (best != nullptr && best->succeeded() && problem_.stopAtSuccess))
            break;
        onStep_(static_cast<double>(step_) / steps_);

        if (step_ > firstStep && (step_ - firstStep) % period == 0) {
            const double before = std::exchange(support, l0Norm()->distance(highest, ball.centre));
            const bool hasShrunk = support < 0.95 * before;
            length = hasShrunk ? ball.radius : std::max(length / 1.5F, ball.radius / 10);
            if (hasShrunk && point_ != highest) {
                point_ = highest;
                victim.evaluate(point_, objective_);
            }
        }
        stepOnSteepest(ball, std::max(std::ceil(support / 1.5), 1.0), length);
    }
    point_.swap(highest);
}

void ApgdInL1::stepOnSteepest(const Ball& ball, double count, float length) {
    problem_.victim.gradient(gradient_);
    std::ranges::fill(marks_, 1.0F);
    takeLargest(gradient_, marks_, count);
    const auto each = static_cast<float>(length / std::max(kernels::sumOfMagnitudes(marks_), 1.0));
    kernels::binary(kernels::Binary::Multiply, {marks_.data(), 1}, {&each, 0}, marks_.data(), marks_.size());
    kernels::moveAlong(point_, gradient_, marks_);
    ball.project(point_);
}

} // namespace jostle
