#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace jostle {

/// One setting of an attack or a noise model. Forms, flags and help are all made from these.
struct Setting {
    enum class Kind { Integer, Real, Flag, Choice };

    std::string name;
    std::string title;
    std::string help;
    Kind kind = Kind::Real;
    double defaultValue = 0;
    double minimum = 0;
    double maximum = 1;
    std::vector<std::string> choices; ///< The value of a choice is its place here.
    std::string zeroWord;             ///< What a number's 0 is called, such as "full".

    /// A choice by its name, and any other as a number.
    std::string describe(double value) const;
};

using SettingValues = std::map<std::string, double, std::less<>>;

/// A value for every setting: the chosen one, or else its default. Refuses names that `owner` doesn't
/// have, and values out of range.
SettingValues completeSettings(std::span<const Setting> settings, const SettingValues& chosen,
                               std::string_view owner);

/// One of its choices if it has any. Else a number, a fraction, or true, false, on, off, yes or no. `name` is
/// for the message.
double parseSettingValue(const Setting& setting, std::string_view name, std::string_view text);

} // namespace jostle
