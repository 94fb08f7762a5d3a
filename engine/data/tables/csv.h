#pragma once

#include <functional>
#include <string>
#include <vector>

namespace jostle {

struct CsvRow {
    size_t line; ///< The line on which the row starts, counted from 1.
    std::vector<std::string> cells;
    char separator = ',';
};

/// The number of cells up to the last one that isn't empty.
size_t filledWidth(const CsvRow& row);

/// The rows that aren't empty, with their cells trimmed. The separator (comma, semicolon, tab, bar or
/// spaces) is the one that gives the most rows the same number of cells.
std::vector<CsvRow> parseCsv(std::string_view text);

/// Parses as `parseCsv` does, but hands over one row at a time.
void forEachCsvRow(std::string_view text, const std::function<void(CsvRow&)>& visit);

/// Writes one line of CSV. Cells are quoted where needed, and text that a spreadsheet would run as a formula
/// is defused.
std::string formatCsvRow(const std::vector<std::string>& cells);

} // namespace jostle
