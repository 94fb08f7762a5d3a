#pragma once

#include "experiments/training/training_run.h"

namespace jostle {

/// Returns a warning that says what to try, if a finished run leaves a head no better than guessing.
std::optional<Warning> chanceWarning(const TrainingJob& job, const std::vector<Stage>& stages);

} // namespace jostle
