#include "data/labels/labels_file.h"

#include "data/labels/label_columns.h"
#include "data/sets/image_files.h"
#include "data/tables/csv.h"
#include "data/tables/workbook.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace jostle {
namespace fs = std::filesystem;
namespace {

/// Finds the file that a cell means, whatever its letter case, slashes, extension or leading folders.
class FileFinder {
public:
    FileFinder(const std::string& folder, const std::vector<std::string>& images) : folder_(folder) {
        for (const std::string& name : images) {
            const fs::path lower = lowerCase(name);
            const std::string spellings[] = {lower.string(), fs::path(lower).replace_extension().string(),
                                             lower.filename().string(), lower.stem().string()};
            for (size_t kind = 0; kind < std::size(spellings); ++kind)
                spellings_[kind][spellings[kind]].push_back(name);
        }
    }

    std::optional<std::string> find(std::string cell) const {
        std::ranges::replace(cell, '\\', '/');
        const fs::path path = fs::path(cell).lexically_normal();
        std::error_code ignored;
        if (fs::is_regular_file(folder_ / path, ignored))
            return path.string();
        for (size_t kind = 0; kind < std::size(spellings_); ++kind) {
            const auto found = spellings_[kind].find(lowerCase((kind < 2 ? path : path.filename()).string()));
            if (found == spellings_[kind].end())
                continue;
            if (found->second.size() > 1)
                refuse("\"{}\" could be any of {}. Give the whole name.", cell, joinSome(found->second));
            // A file of that name in another folder is not this one.
            if (kind < 2 || !path.has_parent_path() || !fs::path(found->second.front()).has_parent_path())
                return found->second.front();
        }
        return std::nullopt;
    }

private:
    fs::path folder_;
    std::map<std::string, std::vector<std::string>> spellings_[4];
};

bool namesAnImage(const std::string& cell) {
    return std::ranges::count(imageExtensions(), fileExtension(cell)) > 0;
}

std::string cellAt(const CsvRow& row, size_t column) {
    return column < row.cells.size() ? row.cells[column] : std::string();
}

struct Start {
    size_t row;
    size_t fileColumn;
};

/// Whether the first column is the nameless one that pandas and R number or key their rows with.
bool hasIndexColumn(const std::vector<CsvRow>& rows) {
    return filledWidth(rows.front()) > 2 &&
           (rows.front().cells[0].empty() || rows.front().cells[0] == "Unnamed: 0");
}

Start startOfNamedColumn(const std::vector<CsvRow>& rows, const std::string& name) {
    constexpr size_t mostTitleRows = 12;
    for (size_t row = 0; row < std::min(rows.size(), mostTitleRows); ++row)
        for (size_t column = 0; column < rows[row].cells.size(); ++column)
            if (lowerCase(rows[row].cells[column]) == lowerCase(trim(name)))
                return {row + 1, column};
    refuse("It has no column \"{}\". Its first row has: {}.", name, joinSome(rows.front().cells, 12));
}

/// The first row of data, and its first column with file names.
Start findStart(const std::vector<CsvRow>& rows, const FileFinder& finder) {
    const size_t width = std::max<size_t>(filledWidth(rows.back()), 2);
    const size_t fewestCells = std::min<size_t>(2, filledWidth(rows.back()));
    // A name with an image's extension may stand in any column. A column of links has such names too, so the
    // first choice is one whose files are there.
    std::optional<Start> unmatched;
    for (size_t column = 0; column < width; ++column) {
        std::optional<Start> start;
        for (size_t row = 0; row < rows.size(); ++row) {
            if (!namesAnImage(cellAt(rows[row], column)) || filledWidth(rows[row]) < fewestCells)
                continue;
            start = start.value_or(Start{row, column});
            unmatched = unmatched.value_or(*start);
            if (finder.find(cellAt(rows[row], column)))
                return *start;
        }
    }
    // A name without one must stand in the first two columns, and match a file.
    for (size_t column = hasIndexColumn(rows) ? 1 : 0; column < 2; ++column) {
        std::vector<size_t> matching;
        for (size_t row = 0; row < rows.size(); ++row)
            if (finder.find(cellAt(rows[row], column)))
                matching.push_back(row);
        std::set<std::string> distinct;
        for (const size_t row : matching)
            distinct.insert(cellAt(rows[row], column));
        // Numbered images are also matched by a column of class numbers, but that repeats itself.
        if (!matching.empty() && (!unmatched || 2 * distinct.size() >= rows.size()))
            return {matching.front(), column};
    }
    if (unmatched)
        return *unmatched;
    refuse("{}", rows.size() == 1 ? "It has a header, but no rows."
                                  : "Its first column names no image in its folder. If another column does, "
                                    "choose that one (--file-column).");
}

/// Says which images have no row, and which have several.
void accountForFiles(Dataset& dataset, std::vector<std::string> images,
                     const std::vector<std::string>& used) {
    std::set<std::string> seen;
    std::vector<std::string> repeated;
    for (const std::string& name : used)
        if (!seen.insert(name).second)
            repeated.push_back(name);
    std::erase_if(images, [&](const std::string& name) { return seen.contains(name); });
    noteLeftOut(dataset.warnings, images, "without a row in the labels");
    if (!repeated.empty())
        dataset.warnings.push_back(
            {"repeated-files",
             fmt::format("The labels have {} for an image that an earlier row has named, so "
                         "these count more than once: {}.",
                         counted(repeated.size(), "row"), joinSome(repeated))});
}

bool wasExported(const CsvRow* header) {
    std::vector<std::string> last{"source", "fooled", "linf", "l2"};
    if (header != nullptr && header->cells.back() == "l0")
        last.insert(last.end(), {"l1", "l0"});
    return header != nullptr && header->cells.size() >= last.size() + 2 &&
           std::equal(last.rbegin(), last.rend(), header->cells.rbegin());
}

Dataset readTable(const std::string& folder, const std::string& text, const DataReading& reading) {
    std::vector<CsvRow> rows = parseCsv(text);
    std::erase_if(rows,
                  [](const CsvRow& row) { return row.cells[0].starts_with('#') && filledWidth(row) == 1; });
    if (rows.empty())
        refuse("It is empty.");
    const std::vector<std::string> images = listFolder(folder).images;
    const FileFinder finder(folder, images);
    auto [first, fileColumn] =
        reading.fileColumn.empty() ? findStart(rows, finder) : startOfNamedColumn(rows, reading.fileColumn);
    while (first > 0 && finder.find(cellAt(rows[first - 1], fileColumn)))
        --first;
    const CsvRow* header = first > 0 && filledWidth(rows[first - 1]) > std::max<size_t>(fileColumn, 1)
                               ? &rows[first - 1]
                               : nullptr;

    Dataset dataset{.isExported = wasExported(header), .table = SetTable::OfFiles};
    size_t width = header != nullptr ? filledWidth(*header) : 0;
    for (size_t row = first; row < rows.size() && header == nullptr; ++row)
        width = std::max(width, filledWidth(rows[row]));
    std::vector<size_t> labelColumns;
    for (size_t column = hasIndexColumn(rows) ? 1 : 0; column < width; ++column) {
        if (column == fileColumn)
            continue;
        labelColumns.push_back(column);
        dataset.columns.push_back({header != nullptr && !header->cells[column].empty()
                                       ? header->cells[column]
                                       : fmt::format("column {}", column + 1),
                                   {}});
    }

    std::vector<std::string> names;
    std::vector<std::string> missing;
    for (size_t index = first; index < rows.size(); ++index) {
        const CsvRow& row = rows[index];
        if (header != nullptr && row.cells == header->cells)
            continue;
        const auto name = finder.find(cellAt(row, fileColumn));
        if (!name) {
            missing.push_back(fmt::format("\"{}\" on line {}", cellAt(row, fileColumn), row.line));
            continue;
        }
        if (filledWidth(row) > width && header != nullptr)
            refuse("Line {} has {} cells, but the header has {}. Put quotes around a label that holds the "
                   "separator.",
                   row.line, filledWidth(row), width);
        names.push_back(*name);
        for (size_t column = 0; column < dataset.columns.size(); ++column)
            dataset.columns[column].cells.push_back(cellAt(row, labelColumns[column]));
    }
    if (names.empty())
        refuse("None of the images that it names is in its folder: {}.", joinSome(missing));
    if (!missing.empty())
        dataset.warnings.push_back(
            {"missing-images", fmt::format("{} of the labels left out, as no such image was found: {}.",
                                           counted(missing.size(), "row"), joinSome(missing))});
    accountForFiles(dataset, images, names);
    dropColumns(dataset.columns, reading.dropColumns);
    dataset.source = imageFiles(folder, std::move(names));
    return dataset;
}

} // namespace

Dataset openLabelsFile(const std::string& path, const std::string& folder, const DataReading& reading) {
    const std::string text = readTableText(path);
    try {
        return readTable(fs::absolute(folder).string(), text, reading);
    } catch (const InputError& error) {
        refuse("Can't use {}. {}", fileName(path), error.what());
    }
}

} // namespace jostle
