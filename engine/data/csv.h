#pragma once

#include <functional>
#include <string>
#include <vector>

namespace jostle {

struct CsvRow {
    size_t line; ///< Where it starts, from 1.
    std::vector<std::string> cells;
    char separator = ',';
};

/// Up to the last cell that isn't empty.
size_t filledWidth(const CsvRow& row);

/// The rows that aren't empty, with their cells trimmed. The separator (comma, semicolon, tab, bar or
/// spaces) is the one that gives the most rows the same number of cells.
std::vector<CsvRow> parseCsv(std::string_view text);

/// The same, one row at a time.
void forEachCsvRow(std::string_view text, const std::function<void(CsvRow&)>& visit);

/// One line. Cells are quoted where needed, and text that a spreadsheet would run as a formula is defused.
std::string formatCsvRow(const std::vector<std::string>& cells);

} // namespace jostle
