#pragma once

#include "study/study.h"

namespace jostle {

/// What models of this origin and shape usually take.
Preprocessing conventionalPreprocessing(const Network& network);

/// Tries the presets, if the preprocessing is open, and the label `offsets` on some labelled images. It
/// leaves the first choice only for one that is clearly better.
void calibrate(Study& study, const std::vector<int>& offsets, const Control& control);

Warning guessWarning(const Study& study);

} // namespace jostle
