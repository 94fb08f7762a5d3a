#pragma once

#include "model/head.h"

#include <optional>

namespace jostle {

enum class Loss { Binary, Categorical, Squared };
enum class Metric {
    Accuracy,
    Precision,
    Recall,
    F1,
    Auc,
    Mae,
    Confusion,
    BalancedAccuracy,
    TopFive,
    LabelAccuracy
};

std::string_view nameOf(Loss loss);
std::string_view nameOf(Metric metric);
/// The metric's heading in a table, such as "F1" or "Accuracy".
std::string_view titleOf(Metric metric);

/// These list the losses and the metrics that fit a head, with its default first.
std::vector<Loss> lossesFor(const Head& head);
std::vector<Metric> metricsFor(const Head& head);

/// What the user says about one head. Whatever is left out follows from the head.
struct HeadChoice {
    std::string loss;
    std::optional<double> weight; ///< 0 leaves the head out of the loss.
    std::vector<std::string> metrics;

    bool operator==(const HeadChoice&) const = default;
};

/// How one head is trained and judged.
struct HeadTask {
    /// Refuses a choice that doesn't fit the head, and says what would.
    HeadTask(Head trained, const HeadChoice& choice);

    bool has(Metric metric) const;
    /// One sample's loss. `gradient`, unless it is empty, gets that of the logits times `scale`.
    double lossOf(std::span<const float> logits, float label, std::span<float> gradient = {},
                  double scale = 1) const;

    Head head;
    Loss loss;
    double weight;
    std::vector<Metric> metrics;
};

} // namespace jostle
