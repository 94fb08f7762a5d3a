#pragma once

#include "core/control.h"
#include "core/random.h"
#include "model/classifier.h"

namespace jostle {

/// A certificate from smoothing is wrong with this probability at most.
constexpr double smoothingRisk = 0.001;

/// What the classifier answers when it votes over Gaussian noise on one sample.
struct SmoothedAnswer {
    int predicted = -1; ///< It is −1 where the vote is too close to call.
    double radius = 0;  ///< Within this distance in L2, the vote gives the same class.
};

/// This is Cohen et al.'s CERTIFY. The noise is not clipped, and the draws depend on the key alone.
SmoothedAnswer smoothedAnswer(Session& session, const Classifier& classifier, size_t head,
                              std::span<const float> sample, double sigma, size_t draws, const RandomKey& key,
                              const Control& control);

/// Returns Clopper and Pearson's lower bound on a probability, which is too high with the probability `risk`.
double probabilityAtLeast(size_t hits, size_t draws, double risk);

double normalQuantile(double probability);

} // namespace jostle
