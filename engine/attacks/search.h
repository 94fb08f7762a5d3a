#pragma once

#include "attacks/norms/ball.h"
#include "attacks/victim.h"
#include "settings/setting.h"

#include <cmath>
#include <functional>

namespace jostle {

/// One image to attack. What it refers to must outlive the search.
struct Problem {
    Victim& victim;
    const Image& original;
    const Box& box;
    const Norm* norm;
    SettingValues settings;
    RandomKey key;
    /// Curves stop at the first success; an image that is shown gets the full run.
    bool stopAtSuccess;

    Ball ball(double eps) const { return {norm, original.pixels, static_cast<float>(eps), box}; }
    int whole(std::string_view setting) const { return static_cast<int>(settings.find(setting)->second); }
};

/// Called between steps with the share that is done. It throws to stop the attack.
using StepHook = std::function<void(double done)>;

/// The hook for one of several equal parts. `whole` must outlive it.
StepHook partOf(const StepHook& whole, size_t part, size_t parts);

/// An attack on one image. It keeps whatever one ε can share with the next.
class Search {
public:
    explicit Search(Problem problem) : problem_(std::move(problem)) {}
    virtual ~Search() = default;

    /// Always starts from the original. The result is in the ball, whatever the attack did.
    void run(double eps, std::span<float> result, const StepHook& onStep);
    /// Returns the size of a minimum-norm attack's perturbation, which is infinite if it found none.
    virtual double smallestDistance(const StepHook&) { return NAN; }
    /// Whether the last run succeeded by queries alone, after gradients had failed.
    virtual bool queriesBeatGradients() const { return false; }

protected:
    virtual void search(const Ball& ball, std::span<float> result, const StepHook& onStep) = 0;

    const Problem problem_;
};

/// Keeps the best of the points that it is shown in `result`.
class BestPoint {
public:
    explicit BestPoint(std::span<float> result) : result_(result) {}

    void consider(std::span<const float> point, const Victim::Reading& reading);
    bool succeeded() const { return best_ && best_->success; }

private:
    std::span<float> result_;
    std::optional<Victim::Reading> best_;
};

/// Looks for the nearest success, whatever ε is. Where that lies outside the ball, the result is the point
/// on the way to it.
class MinimumNormSearch : public Search {
public:
    using Search::Search;

    double smallestDistance(const StepHook& onStep) override { return shrinkTo(0, onStep); }

protected:
    /// Called once, with the original evaluated. Says how many rounds there are.
    virtual size_t prepare() { return 1; }
    virtual void runRound(size_t round, const StepHook& onStep) = 0;
    /// After evaluating `point`: keeps it if it is the nearest success, and says whether it is one.
    bool offer(std::span<const float> point);
    double nearestDistance() const { return distance_; }

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) final;
    double shrinkTo(double enough, const StepHook& onStep);

    std::optional<size_t> rounds_;
    size_t roundsDone_ = 0;
    double distance_ = INFINITY;
    std::vector<float> nearest_;
};

} // namespace jostle
