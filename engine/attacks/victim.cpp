#include "attacks/victim.h"

#include "core/kernels.h"

#include <cmath>

namespace jostle {

Victim::Victim(Session& session, const Head& head, size_t headIndex, Goal goal, Session* referee)
    : session_(session), referee_(referee), head_(head), headIndex_(headIndex), goal_(goal),
      logitGradient_(head.width) {}

Victim::Reading Victim::evaluate(std::span<const float> pixels) {
    session_.setInput(0, pixels);
    session_.forward();
    const std::span<const float> logits = session_.logits(headIndex_);
    const double odds = head_.oddsAgainst(logits, goal_.target.value_or(goal_.label), logitGradient_);
    if (goal_.target)
        for (float& slope : logitGradient_)
            slope = -slope;
    const bool success =
        goal_.isMetBy(head_.predictedClass(logits)) &&
        (referee_ == nullptr || goal_.isMetBy(head_.predictedClass(referee_->predict(pixels)[headIndex_])));
    return {goal_.target ? -odds : odds, success};
}

void Victim::gradient(std::span<float> result) {
    session_.backward(headIndex_, logitGradient_, result);
    if (!gradientFailed_)
        gradientFailed_ = !std::isnormal(kernels::sumOfSquares(result));
}

} // namespace jostle
