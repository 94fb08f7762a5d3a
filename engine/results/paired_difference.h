#pragma once

#include "experiments/experiment.h"

namespace jostle {

/// How far one run lies above another, at one point that both have measured on the same samples.
struct PairedDifference {
    double x = 0;           ///< This is the ε, the level or, in training, the first run's last stage.
    std::string head;       ///< Training is compared head by head.
    double secondStage = 0; ///< A training that diverged or was stopped has fewer stages than the other.
    double first = 0;
    double second = 0;
    Interval interval; ///< This is the 95% interval of `first` − `second`.
    size_t samples = 0;

    double difference() const { return first - second; }
    bool isClear() const { return interval.low > 0 || interval.high < 0; }
};

/// Whether the numbers of both belong on one plot: they are of one kind, along one axis, and of one task.
bool shareAPlot(const Experiment& first, const Experiment& second);

/// Compares two runs sample by sample. Refuses, and says why, if they can't be paired at any point.
std::vector<PairedDifference> pairedDifferences(const Experiment& first, const Experiment& second);

} // namespace jostle
