#pragma once

#include "core/random.h"
#include "model/network.h"

namespace jostle {

/// The weights that training changes, laid end to end: first those that are learned, then the running
/// statistics. Optimisers and federation rules see only that one array.
class Parameters {
public:
    struct Slot {
        size_t weight;
        size_t offset;
        size_t count;
    };

    /// A batch norm that runs in training mode.
    struct Norm {
        std::string node;
        Slot mean;
        Slot variance;
        float momentum;    ///< The share of the old statistics that a step keeps.
        bool oneValueEach; ///< Whether a sample gives each channel only one value.
    };

    /// A fresh value is centre + spread · U(−1, 1).
    struct Start {
        float centre = 0;
        float spread = 0;
    };

    /// `frozen` has patterns for `selectWeights`, which add to the tensors that the model's file freezes. A
    /// pattern that starts with "!" thaws its tensors instead. A batch norm with frozen statistics stays in
    /// inference mode.
    Parameters(std::shared_ptr<const Network> network, const std::vector<std::string>& frozen);

    size_t size() const { return size_; }
    size_t learnedSize() const { return learnedSize_; }
    const std::vector<Slot>& learned() const { return learned_; }
    const std::vector<Norm>& norms() const { return norms_; }

    std::vector<float> loaded() const;
    /// Draws values to train from scratch: He-uniform kernels, zero biases and means, unit scales and
    /// variances.
    std::vector<float> fresh(const RandomKey& key) const;
    /// Returns the network's weights with these values in place. The tensors that training leaves are shared.
    WeightSet weightsWith(std::span<const float> values) const;
    /// Points to each weight within `values`, as a `LiveBinding` wants it. A fixed weight gets null.
    std::vector<float*> placesIn(std::span<float> values) const;

    /// The options of the plan that gives the learned weights' gradients in training mode.
    PlanOptions planOptions(int64_t batch, int threads) const;

private:
    Slot append(size_t weight, Start start);

    std::shared_ptr<const Network> network_;
    std::vector<Slot> learned_;
    std::vector<Norm> norms_;
    std::vector<std::pair<Slot, Start>> all_;
    size_t learnedSize_ = 0;
    size_t size_ = 0;
};

} // namespace jostle
