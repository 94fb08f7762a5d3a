#include "data/table.h"

#include "core/error.h"
#include "data/csv.h"
#include "io/text.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>

namespace jostle {
namespace {

std::optional<float> numberIn(std::string cell) {
    if (cell.starts_with("−"))
        cell.replace(0, std::string_view("−").size(), "-");
    std::ranges::replace(cell, ',', '.');
    const std::optional<double> number = parseDecimal(cell);
    if (number)
        return std::abs(*number) <= FLT_MAX ? std::optional<float>(*number) : std::nullopt;
    const std::string word = lowerCase(cell);
    if (word == "true")
        return 1.0F;
    if (word == "false")
        return 0.0F;
    return std::nullopt;
}

bool marksAGap(const std::string& cell) {
    static const std::set<std::string> marks = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null"};
    return marks.contains(lowerCase(cell));
}

bool mayGroupThousands(const std::string& cell) {
    return cell.size() - cell.find(',') == 4 && !cell.starts_with("0") && !cell.starts_with("-0");
}

/// A header has words above numbers, or the 0, 1, 2… that pandas gives nameless columns.
bool isHeader(const CsvRow& row, const CsvRow& below) {
    size_t numeric = 0;
    size_t named = 0;
    size_t counting = 0;
    for (size_t column = 0; column < std::min(row.cells.size(), below.cells.size()); ++column) {
        const bool isNumeric = numberIn(below.cells[column]).has_value();
        numeric += isNumeric ? 1 : 0;
        named += isNumeric && !marksAGap(row.cells[column]) && !numberIn(row.cells[column]) ? 1 : 0;
        counting += row.cells[column] == std::to_string(counting) ? 1 : 0;
    }
    return 2 * named > numeric || (counting >= 4 && counting + 2 >= numeric);
}

class TableParser {
public:
    void take(CsvRow& row) {
        std::string& first = row.cells[0];
        if (first.starts_with('#') && (filledWidth(row) == 1 || (table_.width > 0 && first == "#")))
            return;
        // NumPy writes its header as a comment.
        if (table_.width == 0 && first == "#" && row.separator == ' ')
            row.cells.erase(row.cells.begin());
        else if (table_.width == 0 && first.starts_with("# "))
            first.erase(0, 2);
        if (table_.width > 0) {
            add(row);
            return;
        }
        constexpr size_t enoughToJudge = 12;
        first_.push_back(std::move(row));
        if (first_.size() == enoughToJudge)
            start();
    }

    NumberTable finish() {
        if (table_.width == 0 && !first_.empty())
            start();
        if (std::ranges::all_of(table_.values, [](float value) { return std::isnan(value); }))
            refuse("It has no rows of numbers.");
        if (sawPoint_ && !firstComma_.empty())
            refuse("{} has a comma, but other numbers have a decimal point. Write them all one way.",
                   firstComma_);
        if (commasMayGroup_ && !firstComma_.empty())
            refuse("In {}, the comma could mark decimals or thousands. Write numbers with a decimal point, "
                   "and no other mark.",
                   firstComma_);
        dropEmptyLastColumns();
        return std::move(table_);
    }

private:
    void dropEmptyLastColumns() {
        if (!table_.header.empty() || filled_ == table_.width)
            return;
        NumberTable narrow{.width = filled_, .lines = table_.lines};
        for (size_t at = 0; at < table_.values.size(); ++at) {
            if (const auto text = table_.texts.find(at); text != table_.texts.end())
                narrow.texts[narrow.values.size()] = text->second;
            if (at % table_.width < filled_)
                narrow.values.push_back(table_.values[at]);
        }
        table_ = std::move(narrow);
    }

    void start() {
        std::vector<size_t> widths;
        widths.reserve(first_.size());
        for (const CsvRow& row : first_)
            widths.push_back(filledWidth(row));
        // The usual width is the commonest one. A tie goes to the later row, since titles come first.
        const size_t usual = *std::max_element(widths.rbegin(), widths.rend(), [&](size_t a, size_t b) {
            return std::ranges::count(widths, a) < std::ranges::count(widths, b);
        });
        auto row = first_.begin();
        const auto isTitle = [&] {
            return 2 * filledWidth(*row) <= usual && (row->cells[0].empty() || !numberIn(row->cells[0]));
        };
        while (row + 1 != first_.end() && isTitle())
            ++row;
        // A last column can start with empty cells.
        const auto cellCount = [](const CsvRow& each) { return each.cells.size(); };
        table_.width =
            std::max(usual, std::ranges::min_element(row, first_.end(), {}, cellCount)->cells.size());
        if (row + 1 != first_.end() && isHeader(*row, first_.back())) {
            table_.header = row->cells;
            table_.header.resize(filledWidth(*row));
            // R leaves out the header of its row names.
            if (table_.header.size() + 1 == usual)
                table_.header.insert(table_.header.begin(), "");
            table_.width = table_.header.size();
            headerCells_ = row->cells;
            ++row;
        }
        std::for_each(row, first_.end(), [this](const CsvRow& each) { add(each); });
    }

    void add(const CsvRow& row) {
        if (row.cells == headerCells_ && !numberIn(row.cells[row.cells.size() / 2]))
            return;
        if (filledWidth(row) > table_.width || row.cells.size() < table_.width)
            refuse("Line {} has {}, but {} {}.", row.line, counted(filledWidth(row), "cell"),
                   table_.header.empty() ? "the other rows have" : "the header has", table_.width);
        table_.lines.push_back(row.line);
        filled_ = std::max(filled_, filledWidth(row));
        for (size_t column = 0; column < table_.width; ++column) {
            const std::string& cell = row.cells[column];
            const std::optional<float> number = numberIn(cell);
            if (!number && !cell.empty())
                table_.texts[table_.values.size()] = cell;
            table_.values.push_back(number.value_or(NAN));
            sawPoint_ = sawPoint_ || (number && cell.find('.') != std::string::npos);
            if (!number || cell.find(',') == std::string::npos)
                continue;
            commasMayGroup_ = commasMayGroup_ && row.separator == ',' && mayGroupThousands(cell);
            if (firstComma_.empty())
                firstComma_ = fmt::format("\"{}\" on line {}", cell, row.line);
        }
    }

    NumberTable table_;
    std::vector<CsvRow> first_;
    std::vector<std::string> headerCells_;
    size_t filled_ = 0;
    bool sawPoint_ = false;
    bool commasMayGroup_ = true;
    std::string firstComma_;
};

} // namespace

std::string NumberTable::text(size_t row, size_t column) const {
    const auto found = texts.find(row * width + column);
    if (found != texts.end())
        return found->second;
    return std::isnan(at(row, column)) ? "" : fmt::format("{}", at(row, column));
}

std::string NumberTable::nameOf(size_t column) const {
    return header.empty() || header[column].empty() ? fmt::format("column {}", column + 1) : header[column];
}

NumberTable parseNumberTable(std::string_view text) {
    TableParser parser;
    forEachCsvRow(text, [&](CsvRow& row) { parser.take(row); });
    return parser.finish();
}

} // namespace jostle
