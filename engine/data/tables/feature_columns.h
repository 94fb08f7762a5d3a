#pragma once

#include "data/tables/feature_set.h"
#include "data/tables/table.h"

namespace jostle {

/// Sorts a table's columns into features, labels and ids. Refuses one that doesn't fit the model.
FeatureSet splitColumns(const NumberTable& table, const TableNeeds& needs);

/// Whether a column's name is a common one for labels, such as "label" or "target".
bool isUsualLabelName(std::string_view name);

} // namespace jostle
