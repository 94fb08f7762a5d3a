#pragma once

#include "training/examples.h"
#include "training/interval_loss.h"
#include "training/training_context.h"

namespace jostle {

/// What is the same for all samples of one step.
struct StepContext {
    const Examples& examples;
    std::span<const double> scales; ///< For each head, the weight of one sample in the step's loss.
    RandomKey key;
    float eps;
    float certifiedEps = 0;
};

/// Computes the weight gradients of a few samples at a time. One thread uses it at a time.
class Learner {
public:
    /// `attacker` is for adversarial training: the same weights in inference mode, with the input's gradient.
    /// `intervals` is for certified training.
    Learner(const TrainingContext& context, const Network::Compiled& training,
            const std::optional<Network::Compiled>& attacker,
            const std::optional<Network::Compiled>& intervals, const PlanOptions& options);

    void run(std::span<const size_t> samples, const StepContext& step);

    /// Adds the last run's gradient of one weight to `total`.
    void addGradient(size_t weight, std::span<float> total);
    /// Holds the batch norms' statistics.
    const Executor& executor() { return session_.executor(); }
    const std::vector<LossSum>& losses() const { return losses_; }

private:
    std::span<float> row(std::vector<float>& matrix, size_t index) const;
    void forwardAndBack(Session& session, std::span<const size_t> samples, const StepContext& step);
    void attack(std::span<const size_t> samples, const StepContext& step);
    void drawDropout(std::span<const size_t> samples, const RandomKey& key);

    const TrainingContext& context_;
    Session session_;
    std::optional<Session> attacker_;
    std::optional<IntervalLoss> intervals_;
    std::vector<const Node*> dropouts_;
    std::vector<float> points_;
    std::vector<float> originals_;
    std::vector<float> slope_;
    std::vector<LossSum> losses_;
};

} // namespace jostle
