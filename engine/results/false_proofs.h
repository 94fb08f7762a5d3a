#pragma once

#include "experiments/experiment.h"

#include <span>

namespace jostle {

/// Returns the message of the fault if an attack among the runs has broken a sample that another of them has
/// proven, and else an empty text.
std::string findFalseProof(std::span<const Experiment> runs);

} // namespace jostle
