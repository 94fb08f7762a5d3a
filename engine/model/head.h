#pragma once

#include "data/class_names.h"

#include <span>

namespace jostle {

/// One of a model's outputs. Its functions take logits: the values ahead of a final softmax or sigmoid.
struct Head {
    enum class Kind { Softmax, Sigmoid, Regression };

    /// What the model itself applies to the logits.
    enum class Ending { None, Softmax, LogSoftmax, Sigmoid };

    std::string name;
    Kind kind = Kind::Softmax;
    Ending ending = Ending::None;
    size_t width = 0; ///< The number of logits.
    ClassNames classes;
    // What its file says about training it.
    double lossWeight = 1;
    bool prefersSquaredLoss = false;
    std::string unusableLoss;

    /// A lone sigmoid has two classes, and a regression none.
    size_t classCount() const { return kind == Kind::Regression ? 0 : std::max<size_t>(width, 2); }

    /// −1 if a logit isn't finite, which counts as wrong.
    int predictedClass(std::span<const float> logits) const;

    std::vector<double> probabilities(std::span<const float> logits) const;

    /// The likeliest classes first.
    std::vector<int> ranking(std::span<const float> logits, size_t most) const;

    /// What the model's own file gives.
    std::vector<double> output(std::span<const float> logits) const;

    /// Cross-entropy, or the squared error of a regression.
    double loss(std::span<const float> logits, float label) const;

    /// log((1 − p) / p) for class `label`. It rises with the cross-entropy and its gradient points the same
    /// way, but neither underflows when the model is sure. `gradient` may be empty.
    double oddsAgainst(std::span<const float> logits, int label, std::span<float> gradient = {}) const;
};

std::string_view nameOf(Head::Kind kind);

} // namespace jostle
