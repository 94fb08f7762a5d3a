#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jostle {

/// What a head's classes are called.
class ClassNames {
public:
    ClassNames() = default;

    /// An entry may start with a WordNet id ("n01440764 tench"), which then names the class too.
    explicit ClassNames(const std::vector<std::string>& entries);

    /// Names the classes "0", "1" and so on.
    static ClassNames numbered(size_t count);

    /// ImageNet's names for 1,000 classes, or for 1,001 with a background class first.
    static ClassNames imageNet(size_t count);

    size_t size() const { return names_.size(); }
    const std::string& operator[](size_t index) const { return names_[index]; }
    /// The entries as they were given, with their WordNet ids.
    const std::vector<std::string>& entries() const { return entries_; }
    bool areNumbers() const { return areNumbers_; }

    /// Finds a class by name, in any letter case and with underscores or hyphens for spaces. Refuses an
    /// ambiguous name.
    std::optional<int> find(std::string_view name) const;

private:
    std::vector<std::string> entries_;
    std::vector<std::string> names_;
    std::map<std::string, std::vector<int>> byKey_;
    bool areNumbers_ = false;
};

/// The entries of a file with one class a line. Numbers that count the lines are dropped.
std::vector<std::string> readClassList(const std::string& path);

} // namespace jostle
