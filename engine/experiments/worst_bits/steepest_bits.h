#pragma once

#include "study/set_runner.h"

namespace jostle {

/// The flip in one tensor that the gradient favours most.
struct BitCandidate {
    size_t tensor = 0; ///< This is its index among the network's weights.
    size_t index = 0;
    int bit = 0;
    float after = 0;
};

/// Finds each tensor's bit with the greatest product of the loss's gradient and the flip's change.
class SteepestBits {
public:
    /// `classes` goes by sample. All the arguments must outlive this.
    SteepestBits(const Study& study, const std::vector<size_t>& tensors, const std::vector<size_t>& samples,
                 const std::vector<int>& classes, const Control& control);

    /// `weights` must lie on the int8 levels of the study's. A tensor without a gradient has no candidate.
    std::vector<BitCandidate> find(const WeightSet& weights);

private:
    void sumGradients(const WeightSet& weights);
    void runPart(size_t worker, std::span<const size_t> samples, const WeightSet& weights);

    const Study& study_;
    const std::vector<size_t>& tensors_;
    const std::vector<size_t>& samples_;
    const std::vector<int>& classes_;
    const Control& control_;
    PlanOptions options_;
    std::vector<std::optional<Session>> sessions_;
    std::vector<std::vector<float>> gradients_; ///< These go by place in `tensors_`.
};

} // namespace jostle
