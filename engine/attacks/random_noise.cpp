#include "attacks/attack.h"

namespace jostle {
namespace {

class RandomStep final : public Search {
public:
    using Search::Search;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook&) override {
        if (direction_.empty()) {
            direction_.resize(result.size());
            ball.norm->drawDirection(problem_.key, direction_);
            ball.box.keepMovable(direction_);
        }
        ball.ascend(result, direction_, ball.radius);
    }

    std::vector<float> direction_; ///< One direction serves every ε.
};

} // namespace

Attack randomAttack() {
    return {.name = "random",
            .title = "Random noise",
            .help = "One step of ε in a random direction: the baseline that every attack should beat.",
            .kind = Attack::Kind::OneStep,
            .start = startSearch<RandomStep>,
            .usesGradient = false};
}

} // namespace jostle
