#pragma once

#include "training/examples.h"
#include "training/training_context.h"

namespace jostle {

struct StepContext;

/// The loss at the worst logits that IBP allows within ε, with its weight gradients, for a few samples at a
/// time.
class IntervalLoss {
public:
    /// `compiled` is the model's `IntervalGraph`.
    IntervalLoss(const TrainingContext& context, const Network::Compiled& compiled,
                 const PlanOptions& options);

    /// `points` has the samples' pixels, one after another. Returns each head's loss.
    std::vector<LossSum> run(std::span<const size_t> samples, std::span<const float> points,
                             const StepContext& step);

    const Executor& executor() { return session_.executor(); }

private:
    void setBoxes(size_t count, std::span<const float> points, const StepContext& step);
    double scoreSample(size_t head, size_t row, int label, double scale);

    const TrainingContext& context_;
    Session session_;
    std::vector<float> corner_;
};

} // namespace jostle
