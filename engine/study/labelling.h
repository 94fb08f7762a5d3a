#pragma once

#include "study/study.h"

namespace jostle {

/// The other ways in which the chosen head's labels might be meant.
struct LabelDoubts {
    /// One of these has yet to be added to each label. The likeliest comes first.
    std::vector<int> offsets{0};
    /// Numbered folders may stand for their places in the order of their names.
    std::optional<MappedLabels> inTextOrder;
};

/// Gives each head its column of labels. A column for each class is joined into a further column of
/// `dataset`.
LabelDoubts attachLabels(Study& study, Dataset& dataset);

/// The same, from the columns and with the offsets that `base` settled on.
void attachLabelsLike(const Study& base, Study& study, Dataset& dataset);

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
