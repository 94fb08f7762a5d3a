#include "attacks/attack.h"
#include "attacks/scaled_change.h"
#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jostle {
namespace {

class SigmaZero final : public MinimumNormSearch {
public:
    using MinimumNormSearch::MinimumNormSearch;

private:
    void runRound(size_t, const StepHook& onStep) override {
        Victim& victim = problem_.victim;
        const SettingValues& settings = problem_.settings;
        const int steps = problem_.whole("steps");
        const double firstRate = settings.at("rate");
        const auto sigma = static_cast<float>(settings.at("sigma"));
        double threshold = settings.at("threshold");
        std::vector<float> point = problem_.original.pixels;
        std::vector<float> slopes(point.size());
        ScaledChange change(problem_.original.pixels, problem_.box);

        for (int step = 0;; ++step) {
            victim.evaluate(point, {Objective::Loss::Margin});
            const bool success = offer(point);
            // No success is sparser than one value.
            if (step == steps || nearestDistance() <= 1)
                return;
            onStep(static_cast<double>(step) / steps);

            // Past the boundary the margin no longer counts, which saves its gradient.
            if (success) {
                std::ranges::fill(slopes, 0.0F);
            } else {
                victim.gradient(slopes);
                change.rescale(slopes, -1);
            }
            kernels::addSlopeOfCount(change.values(), sigma, 1 / static_cast<float>(point.size()), slopes);
            if (!std::isfinite(kernels::sumOfMagnitudes(slopes)))
                return;
            const float shrink = 1 / std::max(kernels::largestMagnitude(slopes), 1e-12F);
            kernels::binary(kernels::Binary::Multiply, {slopes.data(), 1}, {&shrink, 0}, slopes.data(),
                            slopes.size());

            const double cooled = (1 - std::cos(std::numbers::pi * step / steps)) / 2;
            const double rate = std::lerp(firstRate, firstRate / 10, cooled);
            change.descend(slopes, rate);

            threshold = std::clamp(threshold + (success ? 0.01 : -0.01) * rate, 0.0, 1.0);
            kernels::hardThreshold(change.values(), static_cast<float>(threshold));
            change.place(point);
        }
    }
};

} // namespace

Attack sigmaZeroAttack() {
    using enum Setting::Kind;
    return {"sigma-zero",
            "σ-zero",
            "Finds the fewest values to change, by Adam on the margin plus a smooth count of them.",
            {stepsSetting(1000),
             {"rate", "Learning rate", "Adam's first rate, as a share of each value's range.", Real, 1, 1e-4,
              1e3},
             {"sigma", "Smoothing (σ)", "The smaller it is, the nearer the count is to the true one.", Real,
              0.001, 1e-6, 1},
             {"threshold", "First threshold (τ)", "Changes under this share of the range are dropped.", Real,
              0.3, 0, 1}},
            Attack::Kind::MinimumNorm,
            startSearch<SigmaZero>,
            {l0Norm()}};
}

} // namespace jostle
