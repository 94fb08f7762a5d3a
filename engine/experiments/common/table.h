#pragma once

#include "data/csv.h"

#include <string>
#include <vector>

namespace jostle {

/// The first row is the header.
using Table = std::vector<std::vector<std::string>>;

inline std::string toCsv(const Table& table) {
    std::string text;
    for (const auto& row : table)
        text += formatCsvRow(row);
    return text;
}

} // namespace jostle
