#pragma once

#include "project/project.h"

namespace jostle {

/// Makes a stored project safe to show on its study, and returns what has changed since it was saved.
/// Results from other files are not shown as current: the curves become pins, and the rest are dropped. A
/// page has one curve of each kind, so any further ones become pins too.
Warnings prepareToShow(Project& project, const Study& study, const Control& control);

} // namespace jostle
