#include "attacks/attack.h"

namespace jostle {
namespace {

class Fgsm final : public Search {
public:
    using Search::Search;

private:
    void search(const Ball& ball, std::span<float> result, const StepHook&) override {
        if (gradient_.empty()) {
            gradient_.resize(result.size());
            problem_.victim.evaluate(problem_.original.pixels);
            problem_.victim.gradient(gradient_);
        }
        ball.ascend(result, gradient_, ball.radius);
    }

    std::vector<float> gradient_; ///< One gradient serves every ε.
};

} // namespace

Attack fgsmAttack() {
    return {.name = "fgsm",
            .title = "FGSM",
            .help = "One step of ε along the gradient.",
            .kind = Attack::Kind::OneStep,
            .start = startSearch<Fgsm>,
            .norms = {linfNorm(), l2Norm()}};
}

} // namespace jostle
