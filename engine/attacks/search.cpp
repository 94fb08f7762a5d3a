#include "attacks/search.h"

#include <algorithm>

namespace jostle {

StepHook partOf(const StepHook& whole, size_t part, size_t parts) {
    return [&whole, part, parts](double done) {
        whole((static_cast<double>(part) + done) / static_cast<double>(parts));
    };
}

void Search::run(double eps, std::span<float> result, const StepHook& onStep) {
    // Where std::ranges::copy of GCC 12 goes value by value, std::copy_n moves the whole block.
    std::copy_n(problem_.original.pixels.data(), result.size(), result.data());
    if (eps == 0)
        return;
    const Ball ball = problem_.ball(eps);
    search(ball, result, onStep);
    ball.project(result);
}

void BestPoint::consider(std::span<const float> point, const Victim::Reading& reading) {
    if (!best_ || reading.isBetterThan(*best_)) {
        best_ = reading;
        std::copy_n(point.data(), point.size(), result_.data());
    }
}

bool MinimumNormSearch::offer(std::span<const float> point) {
    if (!problem_.victim.isSafeSuccess())
        return false;
    if (const double distance = problem_.norm->distance(point, problem_.original.pixels);
        distance < distance_) {
        distance_ = distance;
        nearest_.assign(point.begin(), point.end());
    }
    return true;
}

double MinimumNormSearch::shrinkTo(double enough, const StepHook& onStep) {
    if (!rounds_) {
        problem_.victim.evaluate(problem_.original.pixels);
        offer(problem_.original.pixels);
        rounds_ = prepare();
    }
    for (; roundsDone_ < *rounds_ && distance_ > enough; ++roundsDone_)
        runRound(roundsDone_, partOf(onStep, roundsDone_, *rounds_));
    return distance_;
}

void MinimumNormSearch::search(const Ball& ball, std::span<float> result, const StepHook& onStep) {
    shrinkTo(problem_.stopAtSuccess ? ball.radius : 0, onStep);
    if (distance_ <= ball.radius) {
        std::ranges::copy(nearest_, result.begin());
        return;
    }
    const auto share = static_cast<float>(ball.radius / distance_);
    for (size_t i = 0; i < nearest_.size(); ++i)
        result[i] += share * (nearest_[i] - result[i]);
}

} // namespace jostle
