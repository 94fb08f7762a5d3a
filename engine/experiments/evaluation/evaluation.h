#pragma once

#include "study/study.h"

namespace jostle {

struct HeadScore {
    size_t samples = 0; ///< 0 for a head without labels.
    double loss = 0;
    /// A head has those that suit it of "accuracy", "balanced_accuracy", "label_accuracy", "mae", and the
    /// top-k
    /// accuracies, such as "top5_accuracy".
    std::map<std::string, double> metrics;
};

struct Evaluation {
    size_t samples = 0;
    std::vector<HeadScore> heads;
    Warnings warnings;
};

/// `topK` lists the ranks to score within, besides the first five.
Evaluation evaluate(const Study& study, const Control& control = {}, const std::vector<size_t>& topK = {});

} // namespace jostle
