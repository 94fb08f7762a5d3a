#pragma once

#include "data/tables/csv.h"

#include <string>
#include <vector>

namespace jostle {

/// The first row is the header.
using Table = std::vector<std::vector<std::string>>;

/// Adds a table's rows to one that gains the columns of all. Each row begins with `leadingCells`, for which
/// the header of `all` has its first columns.
void appendTable(Table& all, const std::vector<std::string>& leadingCells, const Table& table);

inline std::string toCsv(const Table& table) {
    std::string text;
    for (const auto& row : table)
        text += formatCsvRow(row);
    return text;
}

} // namespace jostle
