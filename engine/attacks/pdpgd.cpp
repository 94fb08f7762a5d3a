#include "attacks/attack.h"
#include "attacks/scaled_change.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// The dual variable: how much the distance weighs against the margin.
class PenaltyWeight {
public:
    explicit PenaltyWeight(double first) : logarithm_(std::log(first)), share_(first / (1 + first)) {}

    double value() const { return share_ / (1 - share_); }

    void move(double step) {
        const double farthest = std::log(1e6);
        logarithm_ = std::clamp(logarithm_ + step, -farthest, farthest);
        share_ = std::lerp(share_, 1 / (1 + std::exp(-logarithm_)), 0.1);
    }

private:
    double logarithm_;
    double share_; ///< This is the distance's share of both weights, smoothed over the steps.
};

class Pdpgd final : public MinimumNormSearch {
public:
    using MinimumNormSearch::MinimumNormSearch;

private:
    void runRound(size_t, const StepHook& onStep) override {
        Victim& victim = problem_.victim;
        const int steps = problem_.whole("steps");
        const double firstRate = problem_.settings.at("rate");
        PenaltyWeight weight(problem_.settings.at("first-weight"));
        std::vector<float> point = problem_.original.pixels;
        std::vector<float> slopes(point.size());
        ScaledChange change(problem_.original.pixels, problem_.box);

        for (int step = 0;; ++step) {
            const double margin = victim.evaluate(point, {Objective::Loss::Margin}).objective;
            const bool success = offer(point);
            if (step == steps)
                return;
            const double done = static_cast<double>(step) / steps;
            onStep(done);

            // The loss is softplus(−margin).
            victim.gradient(slopes);
            change.rescale(slopes, static_cast<float>(-1 / (1 + std::exp(std::min(margin, 30.0)))));
            if (!std::isfinite(kernels::sumOfMagnitudes(slopes)))
                return;
            const double rate = firstRate * std::pow(0.01, done);
            change.descend(slopes, rate);
            change.shrink(weight.value(), rate);

            change.place(point);

            const double dualRate = std::lerp(0.1, 0.01, done);
            weight.move(success ? dualRate : -dualRate);
        }
    }
};

} // namespace

Attack pdpgdAttack() {
    using enum Setting::Kind;
    return {"pdpgd",
            "PDPGD",
            "Finds the smallest sum of changes, by Adam on the margin with a penalty that tunes itself.",
            {stepsSetting(500),
             {"rate", "Learning rate", "Adam's first rate, as a share of each value's range.", Real, 0.1,
              1e-4, 1e3},
             {"first-weight", "First weight", "The weight of the distance against the margin at first.", Real,
              0.01, 1e-6, 1e6}},
            Attack::Kind::MinimumNorm,
            startSearch<Pdpgd>,
            {l1Norm()}};
}

} // namespace jostle
