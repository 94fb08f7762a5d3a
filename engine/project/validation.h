#pragma once

#include "experiments/common/view.h"

namespace jostle {

/// Resets those of a stored view's settings that don't fit the study. The file may have been edited, and its
/// model and data may have changed.
View fitted(const Study& study, View view, const Control& control = {});

/// Whether the sliders can use these stored ranges with this view.
bool rangesFit(const Ranges& ranges, const View& view);

} // namespace jostle
