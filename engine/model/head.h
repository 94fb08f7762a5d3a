#pragma once

#include "data/labels/class_names.h"
#include "model/label_sets.h"

#include <memory>
#include <span>

namespace jostle {

/// One of a model's outputs. Its functions take logits: the values ahead of a final softmax or sigmoid.
struct Head {
    enum class Kind { Softmax, Sigmoid, Regression, MultiLabel };

    /// What the model itself applies to the logits.
    enum class Ending { None, Softmax, LogSoftmax, Sigmoid };

    std::string name;
    Kind kind = Kind::Softmax;
    Ending ending = Ending::None;
    size_t width = 0; ///< The number of logits.
    ClassNames classes;
    // These three hold what the model's file says about training this head.
    double lossWeight = 1;
    bool prefersSquaredLoss = false;
    std::string unusableLoss;

    /// A model may apply these as well, after `ending`, and may then scale the result.
    std::vector<Ending> laterEndings;
    double outputScale = 1;
    /// The output seems to hold features, not scores, so it is used only when it is asked for.
    bool isEmbedding = false;
    /// Only a multi-label head has these. Its `classes` are then the sets.
    std::shared_ptr<const LabelSets> labelSets;

    /// A lone sigmoid has two classes, and a regression none.
    size_t classCount() const;

    void makeMultiLabel(LabelSets sets);
    /// Returns a multi-label head as one sigmoid for each label, and any other head as it is.
    Head byLabel() const;

    /// Names the answer. Unlike a class, it can be any set of labels.
    std::string answerName(std::span<const float> logits) const;

    /// Returns −1, which counts as wrong, if a logit isn't finite.
    int predictedClass(std::span<const float> logits) const;

    std::vector<double> probabilities(std::span<const float> logits) const;

    double probabilityOf(std::span<const float> logits, int classIndex) const;

    /// Returns up to `most` classes, the likeliest first.
    std::vector<int> ranking(std::span<const float> logits, size_t most) const;

    /// Applies the head's ending to the logits, which gives the output of the model as its file has it.
    std::vector<double> output(std::span<const float> logits) const;

    /// Cross-entropy, or the squared error of a regression.
    double loss(std::span<const float> logits, float label) const;

    /// Returns log((1 − p) / p), where p is the probability of class `label`. It rises with the cross-entropy
    /// and its gradient points the same way, but neither underflows when the model is sure. `gradient` may be
    /// empty.
    double oddsAgainst(std::span<const float> logits, int label, std::span<float> gradient = {}) const;
};

std::string_view nameOf(Head::Kind kind);

} // namespace jostle
