#include "attacks/attack.h"

#include <algorithm>

namespace jostle {
namespace {

class AutoAttack final : public Search {
public:
    explicit AutoAttack(Problem problem) : Search(std::move(problem)) {
        for (const char* name : {"apgd-ce", "apgd-t", "fab-t", "square"}) {
            Problem stage = problem_;
            stage.settings = AttackChoice{name}.allSettings();
            stages_.push_back(attackNamed(name).start(std::move(stage)));
        }
    }

    bool queriesBeatGradients() const override { return wonByLast_; }

private:
    void search(const Ball& ball, std::span<float> result, const StepHook& onStep) override {
        std::vector<float> point(result.size());
        BestPoint best(result);
        wonByLast_ = false;
        for (size_t stage = 0; stage < stages_.size() && !best.succeeded(); ++stage) {
            stages_[stage]->run(ball.radius, point, partOf(onStep, stage, stages_.size()));
            best.consider(point, problem_.victim.query(point, {Objective::Loss::Margin}));
            wonByLast_ = best.succeeded() && stage + 1 == stages_.size();
        }
    }

    std::vector<std::unique_ptr<Search>> stages_;
    bool wonByLast_ = false;
};

} // namespace

Attack autoAttack() {
    return {.name = "autoattack",
            .title = "AutoAttack",
            .help =
                "The standard for robustness claims: APGD-CE, APGD-T, FAB-T and Square, until one succeeds.",
            .kind = Attack::Kind::Iterative,
            .start = startSearch<AutoAttack>,
            .norms = {linfNorm(), l2Norm()},
            .usesDlr = true};
}

} // namespace jostle
