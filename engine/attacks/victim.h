#pragma once

#include "attacks/box.h"
#include "attacks/objective.h"

namespace jostle {

/// A classifier, as an attack sees it.
class Victim {
public:
    struct Reading {
        double objective = 0;
        bool success = false;

        bool isBetterThan(const Reading& other) const {
            return std::pair(success, objective) > std::pair(other.success, other.objective);
        }
    };

    /// What it refers to must outlive the victim. Both sessions take one sample.
    struct Setup {
        const std::vector<Head>& heads;
        Goal goal;
        Session& search; ///< This session has the input gradient.
        Session& judge;  ///< This session runs in fp32.
        const Box& box;
        bool refereed = false;           ///< A success of the search counts only if the judge agrees.
        const Resampler* lens = nullptr; ///< It resizes the attack's pixels to the model's.
    };

    explicit Victim(Setup setup) : setup_(std::move(setup)) {}

    Reading evaluate(std::span<const float> point, const Objective& objective = {});
    /// Asks the judge, which is quicker where no gradient follows.
    Reading query(std::span<const float> point, const Objective& objective = {});

    // These are about the point last evaluated.
    /// Changes the objective, and returns its value.
    double turnTo(const Objective& objective);
    void gradient(std::span<float> result);
    /// The margin above which a success is safe from rounding, as on another number of threads.
    double safeMargin() const;
    bool isSafeSuccess();
    /// A margin in the chosen head's own units is this many times the objective.
    double logitScale() const { return setup_.goal.aims.front().logitScale; }
    /// The likeliest wrong classes of the chosen head, or else its target. For a multi-label head, they are
    /// the labels that are nearest to wrong.
    std::vector<int> rivals(size_t most) const;

    /// Whether the first gradient was all zeros, or not finite.
    bool gradientFailed() const { return gradientFailed_.value_or(false); }

private:
    Reading read(Session& session, std::span<const float> point, const Objective& objective);

    Setup setup_;
    Prediction logits_;
    Prediction slopes_;
    Prediction unusedSlopes_;
    bool success_ = false;
    std::vector<float> seen_; ///< This is the point after the lens.
    std::optional<bool> gradientFailed_;
};

} // namespace jostle
