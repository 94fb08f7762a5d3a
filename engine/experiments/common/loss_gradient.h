#pragma once

#include "study/study.h"

namespace jostle {

/// Returns the cross-entropy whose gradient `backPropagateLoss` takes.
double crossEntropy(const Head& head, std::span<const float> logits, int label);

/// Runs both passes of a session whose first rows hold samples of these classes. Its executor then has the
/// gradients of their summed cross-entropy.
void backPropagateLoss(const Study& study, Session& session, std::span<const int> classes);

} // namespace jostle
