#pragma once

#include "cli/following.h"
#include "results/run_plan.h"

namespace jostle {

/// Runs a plan's experiments one after another on all ranks, and puts them into the report side by side, with
/// their paired differences. If it is interrupted, the report has what was finished. If a `figure` is named,
/// the report has no other.
void compareRuns(const RunPlan& plan, StudyCache& studies, Invocation& call, const ResumeOptions& resuming,
                 Report& report, const std::string& figure = {});

} // namespace jostle
