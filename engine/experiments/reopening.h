#pragma once

#include "experiments/experiment.h"

namespace jostle {

/// Makes a stored experiment safe to show on its study, and returns what has changed since it was saved.
/// Results from other files are not shown as current: the curves become pins, and the rest are dropped. A
/// page has one curve of each kind, so any further ones become pins too.
Warnings prepareToShow(Experiment& experiment, const Study& study, const Control& control);

/// Whether two questions are shown in the same place.
bool areOfOneKind(const Question& first, const Question& second);

} // namespace jostle
