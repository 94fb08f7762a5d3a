#pragma once

#include "data/sets/dataset.h"

namespace jostle {

/// Opens a table in which one column names images in `folder`. The other columns may hold labels.
Dataset openLabelsFile(const std::string& path, const std::string& folder, const DataReading& reading);

} // namespace jostle
