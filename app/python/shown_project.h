#pragma once

#include "cli/report.h"
#include "project/project.h"

namespace jostle {

/// Returns the project that opens the window on a command's result.
Project projectShowing(const Report& report);

} // namespace jostle
