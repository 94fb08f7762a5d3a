#pragma once

#include "model/classifier.h"

#include <optional>

namespace jostle {

/// What an attack is after, in one head: any class but `label`, or else `target`.
struct Aim {
    size_t head = 0;
    int label = 0;
    std::optional<int> target;

    /// The objective divides the logits by this, so that an attack is as strong whatever their size.
    float logitScale = 1;

    bool isMetBy(int predicted) const { return target ? predicted == *target : predicted != label; }
    bool operator==(const Aim&) const = default;
};

/// All of its aims at once. The first is that of the chosen head.
struct Goal {
    std::vector<Aim> aims;

    bool isMetBy(const std::vector<Head>& heads, const Prediction& prediction) const;
    bool operator==(const Goal&) const = default;
};

/// What an attack climbs.
struct Objective {
    enum class Loss {
        CrossEntropy,
        Margin, ///< Positive where the goal is met.
        Dlr     ///< The margin over the spread of the leading logits.
    };

    Loss loss = Loss::CrossEntropy;
    /// The class that an untargeted margin takes against the label, in place of the likeliest wrong one.
    std::optional<int> rival;
};

/// Returns 1 for logits of a usual size. For far smaller or larger ones, it returns the power of ten that
/// brings them to that size.
float scaleOfLogits(std::span<const float> logits);

/// DLR needs this many classes. With fewer, it is the margin.
constexpr size_t fewestClassesForDlr = 4;

/// The objective's value. `slopes` gets its gradient, by head.
double measureObjective(const std::vector<Head>& heads, const Goal& goal, const Objective& objective,
                        const Prediction& logits, Prediction& slopes);

} // namespace jostle
