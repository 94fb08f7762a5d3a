#pragma once

#include "study/labelling.h"

namespace jostle {

/// Tries the presets, if the preprocessing is open, and each reading of the labels on some labelled images.
/// It leaves the first choice only for one that is clearly better, and records what it has settled.
void calibrate(Study& study, const LabelDoubts& doubts, bool isAttacked, const Control& control);

} // namespace jostle
