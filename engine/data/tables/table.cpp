#include "data/tables/table.h"

#include "core/error.h"
#include "data/tables/csv.h"
#include "io/text.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>
#include <span>

namespace jostle {
namespace {

/// Whether the commas stand where they would mark thousands, as in "5,100" or "-1,234,567.8".
bool groupsThousands(std::string_view cell) {
    cell = cell.substr(std::min(cell.find_first_not_of("+-"), cell.size()));
    const std::vector<std::string> groups = split(cell.substr(0, cell.find('.')), ',');
    if (groups.size() < 2 || groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0' ||
        cell.find_first_not_of("0123456789,.") != std::string_view::npos)
        return false;
    return std::all_of(groups.begin() + 1, groups.end(),
                       [](const std::string& group) { return group.size() == 3; });
}

std::optional<float> numberIn(std::string cell, bool commasGroup = false) {
    if (cell.starts_with("−"))
        cell.replace(0, std::string_view("−").size(), "-");
    if (commasGroup && groupsThousands(cell))
        std::erase(cell, ',');
    else if (!commasGroup)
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

bool isDigits(const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string::npos;
}

/// Whether a float would give these digits back otherwise, as it does with "007" and "100000001".
bool losesSpelling(const std::string& cell) {
    constexpr size_t exactDigits = 7;
    return (cell.size() > exactDigits || (cell.size() > 1 && cell[0] == '0')) && isDigits(cell);
}

/// Whether the row counts up in whole steps, as years do or the 0, 1, 2… that pandas gives nameless columns.
bool countsUp(const CsvRow& row) {
    size_t steps = 0;
    for (size_t column = 1; column < row.cells.size(); ++column) {
        const std::string& before = row.cells[column - 1];
        const std::string& cell = row.cells[column];
        if (isDigits(before) && isDigits(cell) && parseDecimal(cell) == parseDecimal(before).value_or(0) + 1)
            ++steps;
    }
    return steps >= 3 && steps + 3 >= filledWidth(row);
}

/// Whether each number of the row is whole, and far outside all those below it.
bool standsApart(const CsvRow& row, std::span<const CsvRow> below) {
    size_t apart = 0;
    for (size_t column = 0; column < row.cells.size(); ++column) {
        float largest = 0;
        for (const CsvRow& other : below)
            if (column < other.cells.size())
                largest = std::max(largest, std::abs(numberIn(other.cells[column]).value_or(0)));
        if (isDigits(row.cells[column]) && numberIn(row.cells[column]) > 10 * largest)
            ++apart;
    }
    return below.size() >= 3 && apart >= 2 && apart + 1 >= filledWidth(row);
}

bool hasWordsAboveNumbers(const CsvRow& row, const CsvRow& below) {
    size_t numeric = 0;
    size_t named = 0;
    for (size_t column = 0; column < std::min(row.cells.size(), below.cells.size()); ++column) {
        if (!numberIn(below.cells[column]) && !groupsThousands(below.cells[column]))
            continue;
        ++numeric;
        const std::string& cell = row.cells[column];
        if (!marksAGap(cell) && !numberIn(cell) && !groupsThousands(cell))
            ++named;
    }
    return 2 * named > numeric;
}

/// What the numbers that have a comma say about its meaning.
struct Commas {
    std::string first; ///< This names the first such number, and is empty if there is none.
    char separator = ',';
    bool allMayGroup = true;
    bool surelyGroup = false; ///< One of them has a second comma or a point.
    bool oneEndsInZero = false;
    bool sawPoint = false;
    std::set<size_t> columnsWith;
    std::set<size_t> columnsWithout;

    void note(const std::string& cell, bool isNumber, const CsvRow& row, size_t column) {
        const size_t comma = cell.find(',');
        if (comma == std::string::npos) {
            sawPoint = sawPoint || (isNumber && cell.find('.') != std::string::npos);
            if (isNumber && allMayGroup && cell.size() <= 3)
                columnsWithout.insert(column);
            return;
        }
        const bool groups = groupsThousands(cell);
        if (!isNumber && !groups)
            return;
        if (first.empty())
            first = fmt::format("\"{}\" on line {}", cell, row.line);
        separator = row.separator;
        allMayGroup = allMayGroup && groups;
        surelyGroup = surelyGroup || (groups && cell.find_first_of(",.", comma + 1) != std::string::npos);
        oneEndsInZero = oneEndsInZero || cell.ends_with('0');
        columnsWith.insert(column);
    }

    /// Returns nothing if the commas can only be decimal marks, or if there are none.
    std::optional<Assumption> meaning() const {
        if (first.empty())
            return std::nullopt;
        Assumption guess{.name = "number-format",
                         .value = "thousands",
                         .alternatives = {"decimal", "thousands"},
                         .flag = "comma"};
        if (allMayGroup && surelyGroup) {
            guess.source = Assumption::Source::File;
            guess.evidence = "Some numbers have a point or a second comma as well.";
            return settled(guess);
        }
        if (sawPoint)
            refuse("{} has a comma, but other numbers have a decimal point. Write them all one way{}.", first,
                   allMayGroup ? ", or say that commas mark thousands (--comma thousands)" : "");
        if (!allMayGroup)
            return std::nullopt;
        if (separator == ',')
            refuse("In {}, the comma could mark decimals or thousands. Say which (--comma).", first);
        // Whoever writes 5.1 as "5,100" writes 200 as "200,000".
        if (oneEndsInZero && std::ranges::find_first_of(columnsWith, columnsWithout) != columnsWith.end()) {
            guess.source = Assumption::Source::Evidence;
            guess.evidence = "Each comma has three digits after it, and the small numbers have none.";
        } else {
            guess.value = "decimal";
            guess.evidence = "Where commas don't part the cells, they are usually decimal marks.";
        }
        return settled(guess);
    }
};

class TableParser {
public:
    explicit TableParser(const DataReading& reading) : reading_(reading) {}

    const Commas& commas() const { return commas_; }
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
        if (commas_.first.empty() &&
            std::ranges::all_of(table_.values, [](float value) { return std::isnan(value); }))
            refuse("It has no rows of numbers.");
        dropEmptyLastColumns();
        return std::move(table_);
    }

private:
    void dropEmptyLastColumns() {
        if (!table_.header.empty() || filled_ == table_.width)
            return;
        NumberTable narrow{.width = filled_,
                           .lines = table_.lines,
                           .assumptions = table_.assumptions,
                           .warnings = table_.warnings};
        for (size_t at = 0; at < table_.values.size(); ++at) {
            if (const auto text = table_.texts.find(at); text != table_.texts.end())
                narrow.texts[narrow.values.size()] = text->second;
            if (at % table_.width < filled_)
                narrow.values.push_back(table_.values[at]);
        }
        table_ = std::move(narrow);
    }

    bool isHeader(const CsvRow& row, std::span<const CsvRow> below) {
        Assumption guess{
            .name = "header", .source = Assumption::Source::Evidence, .alternatives = {"yes", "no"}};
        if (!reading_.header.empty()) {
            table_.assumptions.push_back(settled(guess, reading_.header));
            return reading_.header == "yes";
        }
        if (hasWordsAboveNumbers(row, below.back()))
            return true;
        if (countsUp(row) && std::ranges::none_of(below, countsUp)) {
            guess.value = "yes";
            guess.evidence = "The first row counts up in whole numbers, and the rows below it don't.";
        } else if (standsApart(row, below)) {
            guess.value = "no";
            guess.evidence = "The first row holds numbers, though they are far from those below it.";
        } else {
            return false;
        }
        table_.assumptions.push_back(settled(guess));
        table_.warnings.push_back(
            {"header-guessed", fmt::format("{} It is taken as {}; say so if it is {} (--header).",
                                           guess.evidence, guess.value == "yes" ? "a header" : "a sample",
                                           guess.value == "yes" ? "a sample" : "a header")});
        return guess.value == "yes";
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
        if (row + 1 != first_.end() && isHeader(*row, {row + 1, first_.end()})) {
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
            const std::optional<float> number = numberIn(cell, reading_.comma == "thousands");
            if (number ? losesSpelling(cell) : !cell.empty())
                table_.texts[table_.values.size()] = cell;
            table_.values.push_back(number.value_or(NAN));
            commas_.note(cell, number.has_value(), row, column);
        }
    }

    const DataReading& reading_;
    NumberTable table_;
    std::vector<CsvRow> first_;
    std::vector<std::string> headerCells_;
    size_t filled_ = 0;
    Commas commas_;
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

NumberTable parseNumberTable(std::string_view text, const DataReading& reading) {
    TableParser parser(reading);
    forEachCsvRow(text, [&](CsvRow& row) { parser.take(row); });
    NumberTable table = parser.finish();
    if (!reading.comma.empty()) {
        table.assumptions.push_back(
            settled({.name = "number-format", .alternatives = {"decimal", "thousands"}, .flag = "comma"},
                    reading.comma));
        return table;
    }
    const std::optional<Assumption> meaning = parser.commas().meaning();
    if (!meaning)
        return table;
    if (meaning->value == "thousands") {
        DataReading grouped = reading;
        grouped.comma = meaning->value;
        table = {};
        table = parseNumberTable(text, grouped);
        table.assumptions.pop_back();
    }
    table.assumptions.push_back(*meaning);
    if (meaning->isGuess())
        table.warnings.push_back(
            {"comma-guessed",
             fmt::format("In {}, the comma could mark decimals or thousands. It is read as {}; say so "
                         "if that is wrong (--comma).",
                         parser.commas().first,
                         meaning->value == "decimal" ? "a decimal mark" : "marking thousands")});
    return table;
}

} // namespace jostle
