#include "experiments/common/loss_gradient.h"

#include <algorithm>
#include <cmath>

namespace jostle {

double crossEntropy(const Head& head, std::span<const float> logits, int label) {
    const double odds = head.oddsAgainst(logits, label);
    return std::max(odds, 0.0) + std::log1p(std::exp(-std::abs(odds)));
}

void backPropagateLoss(const Study& study, Session& session, std::span<const int> classes) {
    const Head& head = study.head();
    Executor& executor = session.executor();
    session.forward();
    for (size_t each = 0; each < study.classifier.heads.size(); ++each)
        std::ranges::fill(executor.outputGradient(each), 0.0F);
    for (size_t row = 0; row < classes.size(); ++row) {
        const std::span<float> slopes =
            executor.outputGradient(study.headIndex).subspan(row * head.width, head.width);
        const double odds = head.oddsAgainst(session.logits(study.headIndex, row), classes[row], slopes);
        // The floor leaves a direction to a model that is sure of every sample.
        const auto share = static_cast<float>(std::max(1 / (1 + std::exp(-odds)), 1e-8));
        for (float& slope : slopes)
            slope *= share;
    }
    executor.backward();
}

} // namespace jostle
