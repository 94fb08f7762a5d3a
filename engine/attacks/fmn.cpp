#include "attacks/attack.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cfloat>
#include <numbers>

namespace jostle {
namespace {

class Fmn final : public MinimumNormSearch {
public:
    using MinimumNormSearch::MinimumNormSearch;

private:
    void runRound(size_t, const StepHook& onStep) override {
        Victim& victim = problem_.victim;
        const SettingValues& settings = problem_.settings;
        const std::vector<float>& original = problem_.original.pixels;
        const int steps = problem_.whole("steps");
        std::vector<float> point = original;
        std::vector<float> gradient(point.size());
        double radius = INFINITY;
        double nearest = INFINITY;

        for (int step = 0;; ++step) {
            const double margin = victim.evaluate(point, {Objective::Loss::Margin}).objective;
            const bool success = offer(point);
            if (step == steps)
                return;
            onStep(static_cast<double>(step) / steps);
            victim.gradient(gradient);

            const double cooled = (1 - std::cos(std::numbers::pi * step / steps)) / 2;
            const double gamma = std::lerp(settings.at("first-gamma"), settings.at("last-gamma"), cooled);
            const double distance = problem_.norm->distance(point, original);
            if (success) {
                nearest = std::min(nearest, distance);
                radius = std::min(radius * (1 - gamma), nearest);
            } else if (std::isfinite(nearest)) {
                radius *= 1 + gamma;
            } else {
                const double further =
                    problem_.norm->lengthToGain(std::abs(margin), point, gradient, problem_.box);
                const double estimate = (distance + further) * (1 + gamma);
                // The estimate can stall short of the boundary, so a search that is half over stops trusting
                // it.
                const bool hasStalled = step > 0 && 2 * step >= steps;
                radius =
                    hasStalled ? std::max(estimate, radius * (1 + settings.at("first-gamma"))) : estimate;
            }

            if (problem_.norm->countsValues())
                radius = std::max(success ? std::floor(radius) : std::ceil(radius), 1.0);

            // A sparse projection keeps only the largest changes, so there the step is measured by its
            // largest.
            const Norm* stepNorm = problem_.norm->isSparse() ? linfNorm() : l2Norm();
            const auto factor =
                static_cast<float>(std::lerp(settings.at("first-step"), settings.at("last-step"), cooled) /
                                   stepNorm->length(gradient));
            if (!std::isfinite(factor) || !(radius < FLT_MAX))
                return;
            kernels::addScaled(point, factor, gradient, point);
            problem_.ball(radius).project(point);
        }
    }
};

} // namespace

Attack fmnAttack() {
    using enum Setting::Kind;
    return {"fmn",
            "FMN",
            "Climbs the margin inside a ball that shrinks after each success and grows after each failure.",
            {stepsSetting(100),
             {"first-step", "First step", "The first step's L2 length, or in L1 and L0 its largest change.",
              Real, 1, 0, 1e6},
             {"last-step", "Last step", "The last step's length, in the same terms.", Real, 0.01, 0, 1e6},
             {"first-gamma", "First γ", "The share by which the ball changes at first.", Real, 0.05, 0, 0.9},
             {"last-gamma", "Last γ", "The share by which the ball changes at last.", Real, 0.001, 0, 0.9}},
            Attack::Kind::MinimumNorm,
            startSearch<Fmn>,
            allNormsFrom(l2Norm())};
}

} // namespace jostle
