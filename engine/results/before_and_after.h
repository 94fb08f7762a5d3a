#pragma once

#include "results/run_plan.h"

namespace jostle {

/// Returns the request that opens the model which was trained and saved at `path`. It has the test data, or
/// else the training data.
StudyRequest trainedStudy(const TrainingJob& job, const std::string& path);

/// Plans curves of the model that a training started from, and of the one that it saved at `path`. They run
/// along whatever it trained against: weight noise, an attack or corruptions. For any other training they run
/// along Gaussian weight noise.
RunPlan beforeAndAfter(const TrainingJob& job, const std::string& path);

} // namespace jostle
