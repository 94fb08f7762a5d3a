#include "attacks/attack.h"
#include "attacks/norms/knapsack.h"
#include "kernels/kernels.h"

#include <algorithm>

namespace jostle {
namespace {

class Fab final : public MinimumNormSearch {
public:
    using MinimumNormSearch::MinimumNormSearch;

private:
    size_t prepare() override {
        lows_ = problem_.box.lows(problem_.original.pixels.size());
        highs_ = problem_.box.highs(lows_.size());
        rivals_ = problem_.victim.rivals(static_cast<size_t>(problem_.whole("classes")));
        return rivals_.size();
    }

    /// The shortest move within the box that changes normal · point by `needed`, or comes nearest to it.
    /// Returns its length. In L∞ and L2 the gain is concave and piecewise linear, so Newton's method needs no
    /// sorting.
    double moveToPlane(std::span<const float> point, std::span<const float> normal, double needed,
                       std::span<float> move) const {
        if (problem_.norm == l1Norm()) {
            moveToPlaneInL1(point, normal, needed, problem_.box, move);
            return std::max(l1Norm()->length(move), 1e-12);
        }
        constexpr int mostRounds = 30;
        const bool bySign = problem_.norm->boundsEachValue();
        double length = needed / (bySign ? kernels::sumOfMagnitudes(normal) : 1);
        for (int round = 0; round < mostRounds; ++round) {
            const auto [gain, slope] =
                kernels::climb(point, normal, bySign, static_cast<float>(length), lows_, highs_, move);
            if (slope < 1e-12 || std::abs(needed - gain) <= 1e-4 * std::abs(needed))
                break;
            length += (needed - gain) / slope;
        }
        return std::max(bySign ? std::min(std::abs(length), 1e30) : l2Norm()->length(move), 1e-12);
    }

    void runRound(size_t round, const StepHook& onStep) override {
        Victim& victim = problem_.victim;
        const SettingValues& settings = problem_.settings;
        const std::vector<float>& original = problem_.original.pixels;
        const Objective objective{Objective::Loss::Margin, rivals_[round]};
        const auto overshoot = static_cast<float>(settings.at("overshoot"));
        const int steps = problem_.whole("steps");
        std::vector<float> point = original;
        std::vector<float> normal(point.size());
        std::vector<float> fromPoint(point.size());
        std::vector<float> fromOriginal(point.size());

        double gap = victim.evaluate(point, objective).objective;
        for (int step = 0; step < steps; ++step) {
            onStep(static_cast<double>(step) / steps);
            victim.gradient(normal);
            const auto shrink = static_cast<float>(1 / l2Norm()->length(normal));
            if (!std::isnormal(shrink) || !std::isfinite(gap))
                return;
            kernels::binary(kernels::Binary::Multiply, {normal.data(), 1}, {&shrink, 0}, normal.data(),
                            normal.size());

            const double needed = (2 * victim.safeMargin() - gap) * shrink;
            kernels::addScaled(point, -1, original, fromOriginal);
            const double neededAtOriginal = needed + kernels::dot(normal, fromOriginal);
            const double near = moveToPlane(point, normal, needed, fromPoint);
            const double far = moveToPlane(original, normal, neededAtOriginal, fromOriginal);
            const auto pull = static_cast<float>(std::min(near / (near + far), settings.at("pull")));

            kernels::addScaled(point, overshoot, fromPoint, point);
            kernels::addScaled(original, overshoot, fromOriginal, fromOriginal);
            blend(point, fromOriginal, pull);
            problem_.box.confine(point);

            gap = victim.evaluate(point, objective).objective;
            if (offer(point)) {
                blend(point, original, static_cast<float>(1 - settings.at("back-step")));
                gap = victim.evaluate(point, objective).objective;
            }
        }
    }

    /// Moves `point` by `share` of the way to `other`. Equal values stay exactly as they are.
    void blend(std::span<float> point, std::span<const float> other, float share) {
        way_.resize(point.size());
        kernels::addScaled(other, -1, point, way_);
        kernels::addScaled(point, share, way_, point);
    }

    std::vector<int> rivals_;
    std::vector<float> lows_;
    std::vector<float> highs_;
    std::vector<float> way_;
};

} // namespace

Attack fabAttack() {
    using enum Setting::Kind;
    return {"fab-t",
            "FAB-T",
            "Finds the nearest boundary by projecting onto it, for each of the likeliest wrong classes.",
            {stepsSetting(100),
             {"classes", "Classes", "How many wrong classes to try.", Integer, 9, 1, 1000},
             {"pull", "Pull (α)", "The most that a step leans towards the original.", Real, 0.1, 0, 1},
             {"overshoot", "Overshoot (η)", "A step's length, as a share of the way to the boundary.", Real,
              1.05, 1, 2},
             {"back-step", "Back step (β)", "The share of a success that the next step starts from.", Real,
              0.9, 0, 1}},
            Attack::Kind::MinimumNorm,
            startSearch<Fab>,
            {linfNorm(), l2Norm(), l1Norm()}};
}

} // namespace jostle
