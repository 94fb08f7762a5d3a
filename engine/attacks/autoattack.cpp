#include "attacks/attack.h"

#include <algorithm>

namespace jostle {
namespace {

class AutoAttack final : public Search {
public:
    explicit AutoAttack(Problem problem) : Search(std::move(problem)) {
        // The standard version in L1 has five restarts on the cross-entropy, and five targets for APGD-T.
        const bool isL1 = problem_.norm == l1Norm();
        addStage({"apgd-ce"}, problem_.key);
        for (uint64_t restart = 1; isL1 && restart < 5; ++restart)
            addStage({"apgd-ce"}, problem_.key.with("restart").with(restart));
        addStage({.name = "apgd-t", .settings = {{"classes", isL1 ? 5 : 9}}}, problem_.key);
        addStage({"fab-t"}, problem_.key);
        addStage({"square"}, problem_.key);
    }

    bool queriesBeatGradients() const override { return wonByLast_; }

private:
    void addStage(const AttackChoice& attack, const RandomKey& key) {
        Problem stage = problem_;
        stage.settings = attack.allSettings();
        stage.key = key;
        stages_.push_back(attackNamed(attack.name).start(std::move(stage)));
    }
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
            .norms = {linfNorm(), l2Norm(), l1Norm()},
            .usesDlr = true};
}

} // namespace jostle
