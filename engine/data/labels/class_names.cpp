#include "data/labels/class_names.h"

#include "core/error.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

constexpr size_t wordNetIdLength = 9;

bool startsWithWordNetId(std::string_view entry) {
    return entry.size() > wordNetIdLength + 1 && (entry[0] == 'n' || entry[0] == 'N') &&
           entry.find_first_not_of("0123456789", 1) == wordNetIdLength;
}

std::string keyOf(std::string_view name) {
    std::string key = lowerCase(trim(name));
    std::replace_if(
        key.begin() + (key.empty() ? 0 : 1), key.end(),
        [](char letter) { return letter == '_' || letter == '-'; }, ' ');
    return key;
}

std::string unquoted(std::string_view text) {
    text = trim(text);
    const bool quoted = text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
    return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

/// What follows a leading id and its separator.
std::string afterId(std::string_view entry, size_t length) {
    return unquoted(entry.substr(std::min(entry.find_first_not_of(" \t,;:.", length), entry.size())));
}

bool countsItsLines(const std::vector<std::string>& entries, size_t from) {
    for (size_t i = 0; i < entries.size(); ++i) {
        const std::string number = std::to_string(from + i);
        if (!entries[i].starts_with(number) || entries[i].find_first_of(" \t,;:") > number.size() + 1 ||
            entries[i].find_first_of(" \t,;:.") != number.size() ||
            afterId(entries[i], number.size()).empty())
            return false;
    }
    return true;
}

} // namespace

ClassNames::ClassNames(const std::vector<std::string>& entries) : entries_(entries) {
    for (const std::string& entry : entries) {
        const int index = static_cast<int>(names_.size());
        const bool hasId = startsWithWordNetId(entry);
        names_.push_back(hasId ? afterId(entry, wordNetIdLength) : entry);
        byKey_[keyOf(names_.back())].push_back(index);
        if (hasId)
            byKey_[keyOf(entry.substr(0, wordNetIdLength))].push_back(index);
    }
}

ClassNames ClassNames::numbered(size_t count) {
    ClassNames names;
    for (size_t i = 0; i < count; ++i)
        names.names_.push_back(std::to_string(i));
    names.areNumbers_ = true;
    return names;
}

ClassNames ClassNames::imageNet(size_t count) {
    std::vector<std::string> entries = readClassList(resourcePath("imagenet_classes.txt"));
    if (count > entries.size())
        entries.insert(entries.begin(), "background");
    return ClassNames(entries);
}

std::optional<int> ClassNames::find(std::string_view name) const {
    const auto found = byKey_.find(keyOf(startsWithWordNetId(name) ? name.substr(0, wordNetIdLength) : name));
    if (found == byKey_.end())
        return std::nullopt;
    if (found->second.size() == 1)
        return found->second.front();
    std::vector<int> exact = found->second;
    std::erase_if(exact, [&](int index) { return names_[static_cast<size_t>(index)] != name; });
    if (exact.size() != 1)
        refuse("\"{}\" names both class {} and class {}. Use the number.", name, found->second[0],
               found->second[1]);
    return exact.front();
}

std::vector<std::string> readClassList(const std::string& path) {
    std::vector<std::string> entries;
    for (const std::string& line : split(readTextFile(path), '\n'))
        if (!trim(line).empty())
            entries.push_back(unquoted(line));
    if (entries.empty())
        refuse("{} holds no class names.", fileName(path));
    for (const size_t from : {0, 1})
        if (countsItsLines(entries, from))
            for (size_t i = 0; i < entries.size(); ++i)
                entries[i] = afterId(entries[i], std::to_string(from + i).size());
    return entries;
}

} // namespace jostle
