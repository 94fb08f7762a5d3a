#pragma once

#include "model/classifier.h"

namespace jostle {

/// What an attack is after: any class but `label`, or else `target`.
struct Goal {
    int label = 0;
    std::optional<int> target;

    bool isMetBy(int predicted) const { return target ? predicted == *target : predicted != label; }
    bool operator==(const Goal&) const = default;
};

/// One head of a classifier, as an attack sees it.
class Victim {
public:
    struct Reading {
        double objective; ///< What the attack climbs.
        bool success;
    };

    /// `session` must be compiled for one sample, with the input gradient.
    /// A success counts only if `referee` agrees, where there is one.
    Victim(Session& session, const Head& head, size_t headIndex, Goal goal, Session* referee = nullptr);

    Reading evaluate(std::span<const float> pixels);

    /// Of the objective, at the point last evaluated.
    void gradient(std::span<float> result);

    /// Whether the first gradient was all zeros, or not finite.
    bool gradientFailed() const { return gradientFailed_.value_or(false); }

private:
    Session& session_;
    Session* referee_;
    const Head& head_;
    size_t headIndex_;
    Goal goal_;
    std::vector<float> logitGradient_;
    std::optional<bool> gradientFailed_;
};

} // namespace jostle
