#pragma once

#include "study/study.h"

namespace jostle {

/// Refuses to write over the study's model, class list or images.
void protectSources(const Study& study, const std::string& path);

} // namespace jostle
