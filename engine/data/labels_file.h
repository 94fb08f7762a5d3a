#pragma once

#include "data/dataset.h"

namespace jostle {

/// Opens a table whose first column names images in its folder; the other columns may hold labels.
Dataset openLabelsFile(const std::string& path);

} // namespace jostle
