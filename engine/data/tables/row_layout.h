#pragma once

#include "data/tables/feature_set.h"

namespace jostle {

/// Puts the values of each row into the model's order, where an image has several channels. `byShape` is the
/// layout that an array's shape shows, or is empty for flat rows.
void settleLayout(FeatureSet& set, const TableNeeds& needs, const std::string& byShape);

} // namespace jostle
