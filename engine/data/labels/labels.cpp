#include "data/labels/labels.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {
namespace {

using Mapping = std::map<std::string, int>;

bool isMissing(const std::string& cell) {
    const std::string word = lowerCase(cell);
    return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "nan" || word == "null";
}

std::optional<double> decimalOf(std::string cell) {
    std::ranges::replace(cell, ',', '.');
    return parseDecimal(cell);
}

std::optional<int> wholeNumberOf(const std::string& cell) {
    const std::string word = lowerCase(cell);
    if (word == "true" || word == "false")
        return word == "true" ? 1 : 0;
    // "1,000" may be a thousand or one.
    if (const size_t mark = cell.find_last_of(".,");
        mark != std::string::npos && cell.size() - mark == 4 && cell[0] != '0')
        return std::nullopt;
    const auto number = decimalOf(cell);
    return number && *number == std::round(*number) && std::abs(*number) < 1e7
               ? std::optional(static_cast<int>(*number))
               : std::nullopt;
}

/// Maps every spelling with `lookUp`, and returns those that it can't.
template <class LookUp>
std::vector<std::string> mapAll(Mapping& mapping, LookUp lookUp) {
    std::vector<std::string> unmatched;
    for (auto& [spelling, index] : mapping) {
        if (const std::optional<int> found = lookUp(spelling))
            index = *found;
        else
            unmatched.push_back('"' + spelling + '"');
    }
    return unmatched;
}

std::vector<int> possibleOffsets(const Mapping& mapping, int classes, std::optional<int> chosen) {
    const auto [least, most] = std::ranges::minmax_element(mapping, {}, &Mapping::value_type::second);
    const bool hasBackground = classes == 1001;
    std::vector<int> offsets{0, -1};
    if (chosen)
        offsets = {*chosen};
    else if (hasBackground)
        offsets = {1, 0};
    std::erase_if(offsets,
                  [&](int offset) { return least->second + offset < 0 || most->second + offset >= classes; });
    if (offsets.empty())
        refuse("The labels run from {} to {}{}, but the model's classes from 0 to {}. A label can be given a "
               "class, or be "
               "left out (--map-label).",
               least->second, most->second, chosen ? fmt::format(" before the offset of {}", *chosen) : "",
               classes - 1);
    return offsets;
}

/// Gives labels that differ in letter case alone their commonest spelling.
LabelColumn withOneCase(LabelColumn column) {
    std::map<std::string, size_t> counts;
    for (const std::string& cell : column.cells)
        ++counts[cell];
    std::map<std::string, std::string> commonest;
    for (const auto& [spelling, count] : counts)
        if (std::string& best = commonest[lowerCase(spelling)]; best.empty() || count > counts[best])
            best = spelling;
    for (std::string& cell : column.cells)
        cell = commonest[lowerCase(cell)];
    return column;
}

/// Puts the rarest of the quoted spellings first, since that is the likeliest slip.
std::vector<std::string> rarestFirst(std::vector<std::string> quoted, const LabelColumn& column) {
    std::map<std::string, size_t> counts;
    for (const std::string& cell : column.cells)
        ++counts['"' + cell + '"'];
    std::ranges::stable_sort(quoted, {}, [&](const std::string& spelling) { return counts[spelling]; });
    return quoted;
}

std::optional<int> classNamedOrNumbered(const ClassNames& classes, const std::string& word) {
    if (const auto named = classes.find(word))
        return named;
    const auto number = wholeNumberOf(word);
    return number && *number >= 0 && *number < static_cast<int>(classes.size()) ? number : std::nullopt;
}

std::vector<std::string> wordsInCell(std::string cell) {
    // Python writes a list with brackets and quotes.
    if (cell.starts_with('['))
        std::erase_if(cell, [](char letter) {
            return std::string_view("[]'\"").find(letter) != std::string_view::npos;
        });
    const size_t mark = cell.find_first_of("|;,");
    std::vector<std::string> words;
    for (const std::string& part : split(cell, mark == std::string::npos ? ' ' : cell[mark]))
        if (!trim(part).empty())
            words.emplace_back(trim(part));
    return words;
}

/// Returns nothing if a part of the cell is no class, or names one again.
std::optional<LabelSet> classesInCell(const std::string& cell, const ClassNames& classes) {
    if (const auto one = classNamedOrNumbered(classes, cell))
        return LabelSet{*one};
    std::set<int> found;
    for (const std::string& word : wordsInCell(cell)) {
        const auto index = classNamedOrNumbered(classes, word);
        if (!index || !found.insert(*index).second)
            return std::nullopt;
    }
    return LabelSet(found.begin(), found.end());
}

/// Reads a cell such as "[1, 0, 1]". Returns nothing unless it has a 0 or a 1 for each class.
std::optional<LabelSet> classesMarkedInCell(const std::string& cell, size_t classes) {
    const std::vector<std::string> words = wordsInCell(cell);
    LabelSet marked;
    for (size_t index = 0; index < words.size(); ++index) {
        const std::optional<int> mark = wholeNumberOf(words[index]);
        if (mark != 0 && mark != 1)
            return std::nullopt;
        if (mark == 1)
            marked.push_back(static_cast<int>(index));
    }
    return words.size() == classes ? std::optional(marked) : std::nullopt;
}

bool holdsMarks(const LabelColumn& column, size_t classes) {
    const auto isMarks = [&](const std::string& cell) {
        return !cell.ends_with('|') && !wholeNumberOf(cell) && classesMarkedInCell(cell, classes);
    };
    return std::ranges::all_of(column.cells,
                               [&](const std::string& cell) { return isMissing(cell) || isMarks(cell); }) &&
           std::ranges::any_of(column.cells, isMarks);
}

Warning mapInSortedOrder(Mapping& mapping) {
    // The map sorts by character codes, as torchvision's ImageFolder and Keras number their classes.
    std::vector<std::string> pairs;
    for (auto& [spelling, index] : mapping) {
        index = static_cast<int>(pairs.size());
        pairs.push_back(fmt::format("{} = {}", spelling, index));
    }
    return {"labels-sorted", fmt::format("No label matches a class name, so they are taken in sorted order: "
                                         "{}. Give a class list if that is wrong.",
                                         joinSome(pairs))};
}

} // namespace

MappedLabels mapClassLabels(const LabelColumn& column, const ClassNames& classes, bool areFolders,
                            std::optional<int> offset) {
    Mapping mapping;
    for (const std::string& cell : column.cells)
        if (!isMissing(cell) || (!cell.empty() && (areFolders || classes.find(cell))))
            mapping.emplace(cell, 0);
    if (mapping.empty())
        refuse("The column \"{}\" holds no labels.", column.name);

    MappedLabels mapped;
    const auto unnamed = mapAll(mapping, [&](const std::string& spelling) { return classes.find(spelling); });
    if (!unnamed.empty() && mapping.size() > classes.size())
        if (const LabelColumn merged = withOneCase(column); merged.cells != column.cells)
            return mapClassLabels(merged, classes, areFolders, offset);
    if (!unnamed.empty()) {
        const auto unnumbered = mapAll(mapping, wholeNumberOf);
        if (unnumbered.empty())
            mapped.offsets = possibleOffsets(mapping, static_cast<int>(classes.size()), offset);
        else if (unnamed.size() == mapping.size() && unnumbered.size() == mapping.size() &&
                 mapping.size() == classes.size())
            mapped.warnings.push_back(mapInSortedOrder(mapping));
        else if (!areFolders && 2 * unnumbered.size() < mapping.size())
            refuse("The column \"{}\" holds class numbers, but also {}. Leave a cell empty where there is no "
                   "label.",
                   column.name, joinSome(rarestFirst(unnumbered, column)));
        else
            refuse("These {} match none of the model's {} by name or number: {}. Give a class list that "
                   "names them, or choose their classes (--map-label).",
                   areFolders ? "folders" : "labels", counted(classes.size(), "class"),
                   joinSome(rarestFirst(unnumbered.size() < unnamed.size() ? unnumbered : unnamed, column)));
    }
    if (!mapped.warnings.empty())
        for (const auto& [spelling, index] : mapping)
            mapped.sortedNames.push_back(spelling);
    for (const std::string& cell : column.cells) {
        const auto found = mapping.find(cell);
        mapped.values.push_back(found == mapping.end() ? NAN : static_cast<float>(found->second));
    }
    return mapped;
}

std::optional<MappedLabels> mapInTextOrder(const LabelColumn& column, size_t classes) {
    std::set<std::string> spellings(column.cells.begin(), column.cells.end());
    spellings.erase("");
    if (spellings.size() != classes)
        return std::nullopt;
    MappedLabels mapped{.sortedNames = {spellings.begin(), spellings.end()}};
    for (const std::string& cell : column.cells) {
        const auto place = std::ranges::lower_bound(mapped.sortedNames, cell) - mapped.sortedNames.begin();
        mapped.values.push_back(cell.empty() ? NAN : static_cast<float>(place));
    }
    return mapped;
}

bool listsClasses(const LabelColumn& column, const ClassNames& classes) {
    const std::set<std::string> spellings(column.cells.begin(), column.cells.end());
    return column.holdsSets || holdsMarks(column, classes.size()) ||
           std::ranges::any_of(spellings, [&](const std::string& cell) {
               // "1,0" is a class number with a decimal comma.
               if (cell.find_first_of("|;, ") == std::string::npos || wholeNumberOf(cell))
                   return false;
               const std::optional<LabelSet> set = classesInCell(cell, classes);
               return set && (set->size() > 1 || cell.ends_with('|'));
           });
}

std::vector<std::optional<LabelSet>> mapLabelSets(const LabelColumn& column, const ClassNames& classes) {
    const ClassNames numbers = ClassNames::numbered(classes.size());
    const bool areMarks = holdsMarks(column, classes.size());
    std::vector<std::optional<LabelSet>> sets;
    for (const std::string& cell : column.cells) {
        if (isMissing(cell)) {
            sets.emplace_back();
            continue;
        }
        if (areMarks)
            sets.push_back(classesMarkedInCell(cell, classes.size()));
        else
            sets.push_back(classesInCell(cell, column.holdsSets ? numbers : classes));
        if (!sets.back())
            refuse("\"{}\" is not a list of the model's {}. Give a class list that names them.", cell,
                   counted(classes.size(), "class"));
    }
    return sets;
}

MappedLabels mapChosenLabels(const LabelColumn& column, const ClassNames& classes, bool areFolders,
                             int offset, const std::map<std::string, std::string>& chosen) {
    LabelColumn rest = column;
    std::ranges::replace_if(rest.cells, [&](const std::string& cell) { return chosen.contains(cell); }, "");
    MappedLabels mapped{Labels(column.cells.size(), NAN)};
    if (!std::ranges::all_of(rest.cells, isMissing)) {
        // Numbering in sorted order needs all of the labels. Matching by name fails on those that the user
        // had to choose classes for, so the second try leaves them out.
        try {
            mapped = mapClassLabels(column, classes, areFolders, offset);
        } catch (const InputError&) {
            mapped = mapClassLabels(rest, classes, areFolders, offset);
        }
    }
    mapped.sortedNames.clear();
    std::map<std::string, float> values;
    // The caller adds the offset to every label, so it is taken off the chosen ones here.
    for (const auto& [spelling, name] : chosen)
        values[spelling] =
            name.empty() ? NAN : static_cast<float>(findClass(classes, name) - mapped.offsets[0]);
    for (size_t sample = 0; sample < column.cells.size(); ++sample)
        if (const auto value = values.find(column.cells[sample]); value != values.end())
            mapped.values[sample] = value->second;
    return mapped;
}

Labels parseTargetValues(const LabelColumn& column) {
    Labels values;
    for (const std::string& cell : column.cells) {
        const auto number = isMissing(cell) ? NAN : decimalOf(cell);
        if (!number)
            refuse("\"{}\" in the column \"{}\" is not a number.", cell, column.name);
        values.push_back(static_cast<float>(*number));
    }
    return values;
}

std::string spellingOfClass(const ClassNames& classes, int index) {
    try {
        if (const std::string& name = classes[static_cast<size_t>(index)];
            classes.find(name) == index && name.find('=') == std::string::npos)
            return name;
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the name is ambiguous.
    }
    return std::to_string(index);
}

int findClass(const ClassNames& classes, std::string_view text) {
    if (const auto named = classes.find(text))
        return *named;
    const auto number = wholeNumberOf(std::string(trim(text)));
    if (!number || *number < 0 || *number >= static_cast<int>(classes.size()))
        refuse("There is no class \"{}\". Give a class name, or a number from 0 to {}.", text,
               classes.size() - 1);
    return *number;
}

} // namespace jostle
