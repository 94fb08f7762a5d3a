#pragma once

#include "study/study.h"

namespace jostle {

/// Keeps as many of the samples as the request's `sample` says, drawn at random within each class.
void drawSample(Study& study);

/// Warns if the limit has cut whole classes off a set that is sorted by class.
void doubtLimit(Study& study);

} // namespace jostle
