#include "attacks/attack.h"
#include "kernels/kernels.h"

#include <cfloat>

namespace jostle {
namespace {

class DeepFool final : public MinimumNormSearch {
public:
    using MinimumNormSearch::MinimumNormSearch;

private:
    size_t prepare() override {
        rivals_ = problem_.victim.rivals(static_cast<size_t>(problem_.whole("classes") - 1));
        return 1;
    }

    void runRound(size_t, const StepHook& onStep) override {
        Victim& victim = problem_.victim;
        const std::vector<float>& original = problem_.original.pixels;
        const int steps = problem_.whole("steps");
        std::vector<float> point = original;
        std::vector<float> total(point.size(), 0);
        std::vector<float> gradient(point.size());
        std::vector<float> nearestNormal(point.size());
        const std::vector<float> origin(point.size(), 0);
        const Box anywhere(false);
        const Ball unbounded{problem_.norm, origin, FLT_MAX, anywhere};

        for (int step = 0;; ++step) {
            victim.evaluate(point);
            if (offer(point) || step == steps)
                return;
            double nearest = INFINITY;
            for (const int rival : rivals_) {
                onStep(static_cast<double>(step) / steps);
                const double gap = victim.turnTo({Objective::Loss::Margin, rival});
                victim.gradient(gradient);
                const double distance = (2 * victim.safeMargin() - gap) / problem_.norm->dualLength(gradient);
                if (distance < nearest) {
                    nearest = distance;
                    nearestNormal.swap(gradient);
                }
            }
            if (!(nearest < FLT_MAX))
                return;
            // Clipping eats part of each step, so without the extra the boundary would only be approached.
            const double extra = 1e-3 * problem_.norm->length(total);
            unbounded.ascend(total, nearestNormal, static_cast<float>(nearest + extra));
            kernels::addScaled(original, static_cast<float>(1 + problem_.settings.at("overshoot")), total,
                               point);
            problem_.box.confine(point);
        }
    }

    std::vector<int> rivals_;
};

} // namespace

Attack deepFoolAttack() {
    using enum Setting::Kind;
    return {"deepfool",
            "DeepFool",
            "Steps to the nearest boundary of the linearised model until it crosses one.",
            {stepsSetting(50),
             {"classes", "Classes", "How many of the likeliest classes to look at.", Integer, 10, 2, 1000},
             {"overshoot", "Overshoot", "The share by which to go past the boundary.", Real, 0.02, 0, 1}},
            Attack::Kind::MinimumNorm,
            startSearch<DeepFool>,
            {l2Norm(), linfNorm()}};
}

} // namespace jostle
