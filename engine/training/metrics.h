#pragma once

#include "training/head_counts.h"

namespace jostle {

/// What a head made of each sample of a set.
class HeadOutcomes {
public:
    HeadOutcomes(const HeadTask& task, size_t count);

    /// Threads may record different places at once. A place that is never recorded is left out.
    void record(size_t place, std::span<const float> logits, float label);
    /// Computes the metrics over the places from `begin` to `end`.
    HeadResult result(size_t begin, size_t end) const;
    /// Returns the counts over all places, to be pooled with another set's. The scores for the AUC are
    /// rounded to 0.05% of their size, which bounds their number.
    HeadCounts countsToPool() const;
    /// Returns 1 for each place whose class was predicted, 0 for the others, and NaN where none was recorded.
    std::vector<float> rightness() const;

private:
    struct Outcome {
        bool recorded = false;
        int label = 0;
        int predicted = 0;
        double loss = 0;
        double error =
            0; ///< This is the absolute error, or the share of a multi-label head's labels that is wrong.
        bool inTopFive = false;
    };

    std::vector<size_t> recordedPlaces(size_t begin, size_t end) const;
    /// The counts have no bins.
    HeadCounts countsOf(std::span<const size_t> places) const;
    void countLabels(size_t place, HeadCounts& counts) const;
    /// Whether the sample belongs to this class, or has this label.
    bool isPositive(size_t place, size_t index) const;
    /// Returns a bin for each place, with its score for this class or label.
    std::vector<ScoreBin> scoresFor(std::span<const size_t> places, size_t index) const;

    const HeadTask& task_;
    std::vector<Outcome> outcomes_;
    /// For the AUC and for a multi-label head, each place has a row of scores, which rise with the
    /// probabilities.
    std::vector<float> scores_;
};

} // namespace jostle
