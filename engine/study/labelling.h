#pragma once

#include "study/study.h"

namespace jostle {

/// From the user's list, else the model's metadata, else ImageNet's for a head of that size.
void nameClasses(Study& study);

/// Gives each head its column of labels. Returns the offsets that may still have to be added to those of
/// the chosen head, the likeliest first.
std::vector<int> attachLabels(Study& study, const Dataset& dataset);

/// The same, from the columns and with the offsets that `base` settled on.
void attachLabelsLike(const Study& base, Study& study, const Dataset& dataset);

/// One label as the set spells it, and what it became.
struct LabelMatch {
    std::string spelling;
    size_t samples = 0;
    std::optional<int> index; ///< None if it is left out.
};

/// The chosen head's labels in natural order, also where they don't fit. Empty if the set has none.
std::vector<LabelMatch> labelMatches(const Study& study);

/// Adds `offset` to a head's labels, and says so.
void shiftLabels(Study& study, size_t head, int offset);

} // namespace jostle
