#include "data/labels/label_columns.h"

#include "data/tables/csv.h"
#include "data/tables/workbook.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace jostle {
namespace {

/// Takes the classes of each sample. If every sample has exactly one, the column holds plain class numbers.
LabelColumn columnOfSets(const std::string& name, const std::vector<std::vector<size_t>>& sets) {
    LabelColumn column{name, {}};
    column.holdsSets = std::ranges::any_of(sets, [](const auto& set) { return set.size() != 1; });
    for (const std::vector<size_t>& set : sets) {
        std::string& cell = column.cells.emplace_back(set.empty() ? "|" : "");
        for (const size_t index : set)
            cell += std::to_string(index) + (column.holdsSets ? "|" : "");
    }
    return column;
}

std::optional<bool> markIn(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    const std::optional<double> number = parseDecimal(cell);
    if (number == 1 || lowerCase(cell) == "true")
        return true;
    if (number == 0 || lowerCase(cell) == "false")
        return false;
    return std::nullopt;
}

/// Rows of 0 and 1, or of −1 and 1, mark classes, and so do smoothed marks. Shares that add up to 1 and raw
/// scores stand for their likeliest class. Returns nothing for marks that are too unsure to read.
std::optional<std::vector<size_t>> classesOfRow(std::span<const float> values) {
    const auto [least, most] = std::ranges::minmax(values);
    const bool areSigns = std::ranges::all_of(values, [](float value) { return std::abs(value) == 1; });
    const bool addUpToOne =
        least >= 0 && std::abs(std::accumulate(values.begin(), values.end(), 0.0) - 1) < 1e-3;
    if (!areSigns && (addUpToOne || least < 0 || most > 1))
        return std::vector{static_cast<size_t>(std::ranges::max_element(values) - values.begin())};
    std::vector<size_t> marked;
    for (size_t index = 0; index < values.size(); ++index) {
        if (!(std::abs(values[index] - 0.5F) > 0.25F))
            return std::nullopt;
        if (values[index] > 0.5F)
            marked.push_back(index);
    }
    return marked;
}

std::vector<LabelColumn> columnsOfText(const std::string& text, size_t rows, const std::string& header) {
    std::vector<CsvRow> lines = parseCsv(text);
    // Names with spaces, one a line, would otherwise be split into columns.
    if (std::ranges::any_of(lines,
                            [&](const CsvRow& line) { return line.cells.size() != lines[0].cells.size(); }) &&
        lines[0].separator == ' ')
        for (CsvRow& line : lines)
            line.cells = {join(line.cells, " ")};
    const bool hasHeader = lines.size() == rows + 1;
    if (!hasHeader && lines.size() != rows)
        refuse("It has {}, but the data has {}.", counted(lines.size(), "row"), counted(rows, "sample"));
    std::vector<LabelColumn> columns(filledWidth(lines.front()));
    for (size_t index = 0; index < columns.size(); ++index) {
        LabelColumn& column = columns[index];
        column.name = hasHeader ? lines.front().cells[index] : fmt::format("column {}", index + 1);
        for (size_t row = hasHeader ? 1 : 0; row < lines.size(); ++row)
            column.cells.push_back(index < lines[row].cells.size() ? lines[row].cells[index] : "");
    }
    // A first row that is a number, or is spelled like a later one, is a label, and then the counts don't
    // agree.
    const LabelColumn& last = columns.back();
    if (hasHeader && header != "yes" &&
        (parseDecimal(last.name) || std::ranges::count(last.cells, last.name) > 0))
        refuse("It has {}, but the data has {}. If its first row is a header, say so (--header yes).",
               counted(lines.size(), "label"), counted(rows, "sample"));
    return columns;
}

} // namespace

std::optional<LabelColumn> joinClassColumns(const std::vector<const LabelColumn*>& columns) {
    std::vector<std::vector<size_t>> sets(columns.front()->cells.size());
    std::vector<size_t> gaps;
    for (size_t row = 0; row < sets.size(); ++row) {
        bool hasGap = false;
        for (size_t index = 0; index < columns.size(); ++index) {
            const std::string& cell = columns[index]->cells[row];
            const std::optional<bool> mark = markIn(cell);
            if (!mark && !cell.empty())
                return std::nullopt;
            hasGap = hasGap || cell.empty();
            if (mark == true)
                sets[row].push_back(index);
        }
        if (hasGap) {
            gaps.push_back(row);
            sets[row] = {
                0}; // This stands in until the cell is emptied, and says nothing about the other rows.
        }
    }
    if (gaps.size() == sets.size())
        return std::nullopt;
    LabelColumn joined = columnOfSets(columnPerClass, sets);
    for (const size_t row : gaps)
        joined.cells[row].clear();
    return joined;
}

std::optional<LabelColumn> labelsInArray(const std::string& name, const NpyArray& array, size_t rows,
                                         size_t classes) {
    const Tensor& tensor = array.tensor;
    if (tensor.shape.empty() || tensor.shape[0] != static_cast<int64_t>(rows))
        return std::nullopt;
    const size_t width = static_cast<size_t>(elementCount(tensor.shape)) / rows;
    if (width == 1) {
        LabelColumn column{name, array.texts};
        for (size_t row = column.cells.size(); row < rows; ++row)
            column.cells.push_back(fmt::format("{}", tensor.values[row]));
        return column;
    }
    if (width != classes || width == 0 || !array.texts.empty())
        return std::nullopt;

    std::vector<std::vector<size_t>> sets;
    for (size_t row = 0; row < rows; ++row) {
        const auto set = classesOfRow(std::span(tensor.values).subspan(row * width, width));
        if (!set)
            return std::nullopt;
        sets.push_back(*set);
    }
    return columnOfSets(name, sets);
}

std::vector<LabelColumn> readLabelsInOrder(const DataReading& reading, size_t rows) {
    const std::string& path = reading.labelsFile;
    const bool isArray = fileExtension(path) == ".npy";
    const NpyArray array = isArray ? readNpy(path, true) : NpyArray();
    const std::string text = isArray ? "" : readTableText(path);
    try {
        if (!isArray)
            return columnsOfText(text, rows, reading.header);
        const Shape& shape = array.tensor.shape;
        const auto column =
            labelsInArray("label", array, rows, shape.empty() ? 0 : static_cast<size_t>(shape.back()));
        if (!column)
            refuse("It has the shape {}, where each of the data's {} needs a class, or a row that clearly "
                   "marks its classes.",
                   describe(shape), counted(rows, "sample"));
        return {*column};
    } catch (const InputError& error) {
        refuse("Can't take the labels from {}. {}", fileName(path), error.what());
    }
}

void dropColumns(std::vector<LabelColumn>& columns, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        const auto isNamed = [&](const LabelColumn& column) {
            return lowerCase(column.name) == lowerCase(trim(name));
        };
        if (std::erase_if(columns, isNamed) == 0)
            refuse("It has no column \"{}\" to drop.", name);
    }
}

} // namespace jostle
