#pragma once

#include "core/control.h"
#include "runtime/live_binding.h"
#include "training/learner.h"
#include "training/noisy_weights.h"

namespace jostle {

/// The loss or the weights are no longer finite. The message says where.
class Diverged : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An optimiser's memory. It starts empty.
struct Moments {
    std::vector<float> first;
    std::vector<float> second;
    size_t steps = 0;
};

/// Some epochs on one party's samples.
struct Lesson {
    const Examples& examples;
    std::span<const size_t> samples;
    /// The client and the epoch key every draw, such as the order of the samples and the weight noise.
    uint64_t client = 0;
    size_t firstEpoch = 0;
    size_t epochs = 1;
    double proximal = 0; ///< The factor μ of the penalty (μ/2)·‖w − w at the start‖².
    std::function<void(size_t samples)> onStep;
};

/// Takes optimiser steps. A batch is cut into parts whose size doesn't depend on the threads, and their
/// gradients are summed in order, so threads don't change the result. Batch norm needs the batch whole;
/// there, oneDNN splits each layer, which may round differently.
class Trainer {
public:
    /// No lesson may have more than `mostSamples` samples. `context` must outlive the trainer.
    Trainer(const TrainingContext& context, size_t mostSamples, int threads);
    Trainer(const Trainer&) = delete;
    Trainer& operator=(const Trainer&) = delete;

    /// Advances `values`, which are laid out as `Parameters` says, and returns each head's training loss.
    std::vector<LossSum> train(std::span<float> values, Moments& moments, const Lesson& lesson,
                               const Control& control);

private:
    void sumGradients(std::span<const size_t> batch, const StepContext& step, std::vector<LossSum>& losses,
                      const Lesson& lesson, const Control& control);
    /// Puts noise on the weights at which the next gradient is taken. `key` belongs to this step alone.
    void perturbWeights(std::span<const size_t> batch, const StepContext& step, const RandomKey& key,
                        const Control& control);
    void updateStatistics(size_t samples);
    void addPenalties();
    void descend(Moments& moments, double rate, double proximal, std::span<const float> start);

    const TrainingContext& context_;
    int threads_;
    size_t part_ = 1;
    std::vector<float> values_;
    std::vector<float> gradient_;
    std::optional<NoisyWeights> noisy_;
    std::vector<LiveBinding> bindings_;
    std::vector<std::unique_ptr<Learner>> learners_;
};

} // namespace jostle
