#pragma once

#include "study/study.h"

namespace jostle {

/// Returns the study as it would open with this hardware in its request, without reading its files again.
/// It redoes only the stages that differ. Refuses a rule or an edit that doesn't fit the model.
Study onHardware(Study study, const Hardware& hardware, const Control& control = {});

/// A study's hardware is among its assumptions under this name, so that it travels with each result.
inline const std::string hardwareAssumption = "hardware";

} // namespace jostle
