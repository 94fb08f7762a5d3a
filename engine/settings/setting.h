#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace jostle {

/// One number that tunes an attack, a noise model, a strategy or the training. Its flag, its control in a
/// form and its stored key are all made from this.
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
    std::string zeroWord;             ///< A number's 0 may have a name, such as "full".
    /// A setting that came after version 1 of the experiment file is left out of files at its default, so
    /// that older journals keep their names.
    int sinceVersion = 1;

    /// Returns a choice by its name, and any other value as a number.
    std::string describe(double value) const;
    /// Refuses a value that is out of range. `owner` is for the message.
    void validate(double value, std::string_view owner) const;
};

using SettingValues = std::map<std::string, double, std::less<>>;

/// Refuses a name that `owner` doesn't have, and lists those that it has.
const Setting& settingNamed(std::span<const Setting> settings, std::string_view name, std::string_view owner);

/// Returns the chosen value, or else the default.
double valueOf(const Setting& setting, const SettingValues& chosen);

/// Refuses names that `owner` doesn't have, and values out of range.
void validateSettings(std::span<const Setting> settings, const SettingValues& chosen, std::string_view owner);

/// Validates the chosen values, and adds the defaults of the others.
SettingValues completeSettings(std::span<const Setting> settings, const SettingValues& chosen,
                               std::string_view owner);

/// Reads one of the setting's choices if it has any. Otherwise it reads a number, a fraction, or true, false,
/// on, off, yes or no. `name` is for the message.
double parseSettingValue(const Setting& setting, std::string_view name, std::string_view text);

} // namespace jostle
