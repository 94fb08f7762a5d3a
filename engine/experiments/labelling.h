#pragma once

#include "experiments/study.h"

namespace jostle {

/// From the user's list, else the model's metadata, else ImageNet's for a head of that size.
void nameClasses(Study& study);

/// Gives each head its column of labels. Returns the offsets that may still have to be added to those of
/// the chosen head, the likeliest first.
std::vector<int> attachLabels(Study& study, const Dataset& dataset);

/// The same, from the columns and with the offsets that `base` settled on.
void attachLabelsLike(const Study& base, Study& study, const Dataset& dataset);

/// Adds `offset` to a head's labels, and says so.
void shiftLabels(Study& study, size_t head, int offset);

} // namespace jostle
