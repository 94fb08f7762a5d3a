#pragma once

#include "document/workspace.h"

namespace jostle {

/// Opens a kept run's model and data, unless they are open, and sets the controls to its request.
void reopenRun(Workspace& work, const Experiment& run);

} // namespace jostle
