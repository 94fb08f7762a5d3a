#include "attacks/attack.h"

namespace jostle {
namespace {

class Pgd final : public Search {
public:
    using Search::Search;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        const SettingValues& settings = problem_.settings;
        const int steps = problem_.whole("steps");
        point_.assign(result.begin(), result.end());
        gradient_.resize(result.size());
        if (settings.at("random-start") != 0)
            ball.randomPoint(problem_.key, point_);

        BestPoint best(result);
        for (int step = 0;; ++step) {
            best.consider(point_, problem_.victim.evaluate(point_));
            if (step == steps || (best.succeeded() && problem_.stopAtSuccess))
                return;
            onStep(static_cast<double>(step) / steps);
            problem_.victim.gradient(gradient_);
            const double share = std::lerp(settings.at("first-step"), settings.at("last-step"),
                                           static_cast<double>(step) / std::max(steps - 1, 1));
            ball.ascend(point_, gradient_, static_cast<float>(share) * ball.radius);
        }
    }

    std::vector<float> point_;
    std::vector<float> gradient_;
};

} // namespace

Attack pgdAttack() {
    using enum Setting::Kind;
    return {"pgd",
            "PGD",
            "Many small steps, each kept within ε.",
            {stepsSetting(40),
             {"first-step", "First step", "The first step's length, as a share of ε.", Real, 0.25, 0, 2},
             {"last-step", "Last step", "The last step's length, as a share of ε.", Real, 0.025, 0, 2},
             {"random-start", "Random start", "Start anywhere within ε. Without it, this is BIM.", Flag, 1, 0,
              1}},
            Attack::Kind::Iterative,
            startSearch<Pgd>,
            {linfNorm(), l2Norm(), l1Norm()}};
}

} // namespace jostle
