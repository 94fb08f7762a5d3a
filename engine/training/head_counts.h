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

/// The samples that have one score for a class.
struct ScoreBin {
    double score = 0;
    size_t positives = 0;
    size_t negatives = 0;
};

/// Sorts the bins, and joins those of equal score.
std::vector<ScoreBin> mergedBins(std::vector<ScoreBin> bins);

/// The counts of one class, or of one label of a multi-label head.
struct ClassCounts {
    size_t actual = 0;
    size_t predicted = 0;
    size_t right = 0;
    std::vector<ScoreBin> bins; ///< They ascend, and are there only for the AUC.
};

/// All that a head's metrics are made of. The counts of two sets add up to those of their union, whereas a
/// mean of their F1 or AUC is not the F1 or AUC.
struct HeadCounts {
    std::vector<std::string> metrics;
    bool isLoneSigmoid = false; ///< It is judged on its positive class alone.
    size_t samples = 0;
    size_t right = 0;
    size_t inTopFive = 0;
    double loss = 0;
    /// This sums the absolute errors, or the shares of a multi-label head's labels that are wrong.
    double error = 0;
    std::vector<ClassCounts> classes; ///< A regression has none.
    std::vector<size_t> confusion;

    bool hasLayoutOf(const HeadCounts& other) const;
    /// `other` must have the same layout.
    void operator+=(const HeadCounts& other);
    HeadResult result() const;
};

/// Returns NaN unless the bins have both positive and negative samples.
double areaUnderCurve(const std::vector<ScoreBin>& bins);

/// Returns the mean of the values that are not NaN, or NaN if there are none.
double meanOfDefined(const std::vector<double>& values);

} // namespace jostle
