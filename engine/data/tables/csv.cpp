#include "data/tables/csv.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <map>

namespace jostle {
namespace {

void parseWith(std::string_view text, char separator, size_t line, bool onTrial,
               const std::function<void(CsvRow&)>& visit) {
    CsvRow row{line, {}, separator};
    std::string cell;
    bool quoted = false;
    for (size_t at = 0; at <= text.size(); ++at) {
        if (quoted && at == text.size() && !onTrial)
            refuse("A quote that opens on line {} is never closed.", row.line);
        const char letter = at < text.size() ? text[at] : '\n';
        line += letter == '\n' ? 1 : 0;
        if (quoted && letter == '"' && at + 1 < text.size() && text[at + 1] == '"') {
            cell += text[at++];
        } else if (letter == '"' && (quoted || trim(cell).empty())) {
            quoted = !quoted;
        } else if ((quoted && at < text.size()) || (letter != separator && letter != '\n')) {
            cell += letter;
        } else {
            if (separator != ' ' || !cell.empty())
                row.cells.emplace_back(trim(cell));
            cell.clear();
            if (letter != '\n')
                continue;
            if (std::ranges::any_of(row.cells, [](const std::string& each) { return !each.empty(); }))
                visit(row);
            row = {line, {}, separator};
        }
    }
}

size_t rowsOfCommonWidth(std::string_view text, char separator) {
    std::map<size_t, size_t> counts;
    size_t most = 0;
    parseWith(text, separator, 1, true, [&](const CsvRow& row) {
        if (row.cells.size() > 1)
            most = std::max(most, ++counts[row.cells.size()]);
    });
    return most;
}

} // namespace

size_t filledWidth(const CsvRow& row) {
    size_t width = row.cells.size();
    while (width > 0 && row.cells[width - 1].empty())
        --width;
    return width;
}

std::vector<CsvRow> parseCsv(std::string_view text) {
    std::vector<CsvRow> rows;
    forEachCsvRow(text, [&](CsvRow& row) { rows.push_back(std::move(row)); });
    return rows;
}

void forEachCsvRow(std::string_view text, const std::function<void(CsvRow&)>& visit) {
    // Excel names the separator in a first line such as "sep=;".
    if (text.size() > 5 && lowerCase(text.substr(0, 4)) == "sep=" && text[5] == '\n') {
        parseWith(text.substr(6), text[4], 2, false, visit);
        return;
    }

    // The separator is judged on the file's start, which has several whole lines however wide the table is.
    size_t end = 0;
    for (int lines = 0; end < text.size() && (lines < 8 || end < 1 << 16); ++lines)
        end = std::min(text.find('\n', end), text.size()) + 1;
    const std::string_view start = text.substr(0, end);
    char best = ',';
    size_t bestRows = 0;
    // Ties go to the rarer separator, since commas also occur inside numbers and names.
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
        const size_t rows = rowsOfCommonWidth(start, separator);
        if (rows > (separator == ' ' ? 2 * bestRows : bestRows)) {
            best = separator;
            bestRows = rows;
        }
    }
    parseWith(text, best, 1, false, visit);
}

std::string formatCsvRow(const std::vector<std::string>& cells) {
    std::vector<std::string> written;
    for (std::string cell : cells) {
        if (cell.find_first_of("=+-@\t\r") == 0 && !parseDecimal(cell))
            cell.insert(0, "'");
        if (cell.find_first_of(",\"\n\r") != std::string::npos)
            cell = '"' + join(split(cell, '"'), "\"\"") + '"';
        written.push_back(cell);
    }
    return join(written, ",") + "\n";
}

} // namespace jostle
