#include "data/labels.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>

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
        refuse("The labels run from {} to {}{}, but the model's classes from 0 to {}.", least->second,
               most->second, chosen ? fmt::format(" before the offset of {}", *chosen) : "", classes - 1);
    return offsets;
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
                   column.name, joinSome(unnumbered));
        else
            refuse("These {} match none of the model's {} by name or number: {}. Give a class list that "
                   "names them, or choose their classes (--map-label).",
                   areFolders ? "folders" : "labels", counted(classes.size(), "class"),
                   joinSome(unnumbered.size() < unnamed.size() ? unnumbered : unnamed));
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
