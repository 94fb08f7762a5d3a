#include "attacks/attack.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

class Pgd final : public Search {
public:
    using Search::Search;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        const SettingValues& settings = problem_.settings;
        const auto steps = static_cast<int>(settings.at("steps"));
        point_.assign(result.begin(), result.end());
        gradient_.resize(result.size());
        if (settings.at("random-start") != 0)
            ball.randomPoint(problem_.key, point_);

        std::optional<Victim::Reading> best;
        for (int step = 0;; ++step) {
            const Victim::Reading reading = problem_.victim.evaluate(point_);
            if (!best ||
                std::pair(reading.success, reading.objective) > std::pair(best->success, best->objective)) {
                best = reading;
                std::ranges::copy(point_, result.begin());
            }
            if (step == steps || (reading.success && problem_.stopAtSuccess))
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
    return {
        "pgd",
        "PGD",
        "Many small steps, each kept within ε.",
        {{"steps", "Steps", "How many gradient steps to take.", Integer, 40, 1, 100000},
         {"first-step", "First step", "The first step's length, as a share of ε.", Real, 0.25, 0, 2},
         {"last-step", "Last step", "The last step's length, as a share of ε.", Real, 0.025, 0, 2},
         {"random-start", "Random start", "Start anywhere within ε. Without it, this is BIM.", Flag, 1, 0,
          1}},
        true,
        [](Problem problem) -> std::unique_ptr<Search> { return std::make_unique<Pgd>(std::move(problem)); }};
}

} // namespace jostle
