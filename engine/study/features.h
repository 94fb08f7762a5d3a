#pragma once

#include "study/study.h"

namespace jostle {

/// Reads the study's file of numbers, and settles its preprocessing, feature names and bounds.
Dataset openFeatures(Study& study);

/// From the table's header, or else its place from 1.
std::string featureName(const Study& study, size_t index);

/// Refuses bounds where there is no table for them to apply to.
void checkBoundsAreUsed(const Study& study);

} // namespace jostle
