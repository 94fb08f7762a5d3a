#pragma once

#include "training/task.h"

#include <map>

namespace jostle {

/// One head on a set. A metric that is undefined there, such as the AUC of one class, is NaN.
struct HeadResult {
    size_t samples = 0;
    /// This holds "loss", "accuracy" if the head has classes, and the head's metrics by name.
    std::map<std::string, double> values;
    /// The confusion matrix has a row for each true class. It is empty unless it was asked for.
    std::vector<size_t> confusion;

    /// Returns NaN if there is no value of this name.
    double value(std::string_view name) const;
};

/// What a head made of each sample of a set. Metrics are finalised from all of these at once, since a mean of
/// the parts' F1 or AUC is not the F1 or AUC.
class HeadOutcomes {
public:
    HeadOutcomes(const HeadTask& task, size_t count);

    /// Threads may record different places at once. A place that is never recorded is left out.
    void record(size_t place, std::span<const float> logits, float label);
    /// Computes the metrics over the places from `begin` to `end`.
    HeadResult result(size_t begin, size_t end) const;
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

    void addClassMetrics(std::span<const size_t> places, HeadResult& result) const;
    void addLabelMetrics(std::span<const size_t> places, HeadResult& result) const;
    /// Whether the sample belongs to this class, or has this label.
    bool isPositive(size_t place, size_t index) const;
    double areaUnderCurve(std::vector<size_t> places, size_t positive) const;

    const HeadTask& task_;
    std::vector<Outcome> outcomes_;
    /// For the AUC and for a multi-label head, each place has a row of scores, which rise with the
    /// probabilities.
    std::vector<float> scores_;
};

} // namespace jostle
