#pragma once

#include "experiments/experiment.h"

/// An experiment file can be edited, and its model and data can change, so nothing in it is trusted to fit.
namespace jostle {

/// Refuses a part that names a sample, class or tensor which the study lacks, or whose answer has another
/// shape than its question. Training is checked by its job.
void checkFits(const Study& study, const Part& part);

/// The same for what a pinned part shows, which needs no study.
void checkPin(const Part& part);

/// Resets the settings that don't fit.
View fitted(const Study& study, View view);

} // namespace jostle
