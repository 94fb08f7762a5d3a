#include "attacks/attack.h"
#include "kernels/kernels.h"

namespace jostle {
namespace {

class MiFgsm final : public Search {
public:
    using Search::Search;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        const int steps = problem_.whole("steps");
        std::vector<float> point(result.begin(), result.end());
        std::vector<float> gradient(point.size());
        std::vector<float> momentum(point.size(), 0);

        BestPoint best(result);
        for (int step = 0;; ++step) {
            const Victim::Reading reading = problem_.victim.evaluate(point);
            if (step > 0)
                best.consider(point, reading);
            if (step == steps || (best.succeeded() && problem_.stopAtSuccess))
                return;
            onStep(static_cast<double>(step) / steps);
            problem_.victim.gradient(gradient);
            kernels::addScaled(momentum, static_cast<float>(problem_.settings.at("decay") - 1), momentum,
                               momentum);
            const auto scale =
                static_cast<float>(static_cast<double>(point.size()) / kernels::sumOfMagnitudes(gradient));
            if (std::isfinite(scale))
                kernels::addScaled(momentum, scale, gradient, momentum);
            ball.ascend(point, momentum, static_cast<float>(problem_.settings.at("step")) * ball.radius);
        }
    }
};

} // namespace

Attack miFgsmAttack() {
    using enum Setting::Kind;
    return {"mifgsm",
            "MI-FGSM",
            "A few steps with momentum. Its images often fool other models too.",
            {stepsSetting(10),
             {"step", "Step", "Each step's length, as a share of ε.", Real, 0.2, 0, 2},
             {"decay", "Decay", "How much of the momentum each step keeps.", Real, 1, 0, 2}},
            Attack::Kind::Iterative,
            startSearch<MiFgsm>,
            {linfNorm(), l2Norm()}};
}

} // namespace jostle
