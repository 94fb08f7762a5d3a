#pragma once

#include <map>
#include <string>
#include <vector>

namespace jostle {

/// What a model's file says about training it, beyond each head's loss.
struct StatedTraining {
    struct TensorTerms {
        bool frozen = false;
        /// The loss gains l1 · Σ|w| + l2 · Σw².
        double l1 = 0;
        double l2 = 0;
        /// What keeps Jostle from training this tensor as the file asks, such as "the constraint MaxNorm".
        std::string obstacle;
    };

    std::map<std::string, TensorTerms> tensors;
    /// For each head by name, the share of its target that is spread evenly over the classes.
    std::map<std::string, double> labelSmoothing;
    /// What keeps Jostle from training the model at all, such as an activity regulariser.
    std::vector<std::string> obstacles;
    /// The layers that act only in training, and that Jostle leaves out.
    std::vector<std::string> skippedLayers;
};

} // namespace jostle
