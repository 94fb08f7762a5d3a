#pragma once

#include <string>
#include <vector>

namespace jostle {

/// One sheet of a workbook as text, with tabs between its cells and a line for each of its rows.
struct Sheet {
    std::string name;
    std::string text;
};

bool isWorkbookName(const std::string& path);

/// Reads the sheets of an .xlsx file that have any values, with the visible ones first. There is at least
/// one.
std::vector<Sheet> readSheets(const std::string& path);

/// Reads a text file, or the only sheet of a workbook.
std::string readTableText(const std::string& path);

} // namespace jostle
