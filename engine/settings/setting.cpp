#include "settings/setting.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {

SettingValues completeSettings(std::span<const Setting> settings, const SettingValues& chosen,
                               std::string_view owner) {
    SettingValues values;
    std::vector<std::string> names;
    for (const Setting& setting : settings) {
        values[setting.name] = setting.defaultValue;
        names.push_back(setting.name);
    }
    for (const auto& [name, value] : chosen) {
        const auto setting = std::ranges::find(settings, name, &Setting::name);
        if (setting == settings.end())
            refuse("{} has no setting \"{}\". {}", owner, name,
                   names.empty() ? "It has none." : "It has: " + join(names) + ".");
        if (setting->kind != Setting::Kind::Real && value != std::round(value))
            refuse("The setting \"{}\" of {} is a whole number, not {}.", name, owner, value);
        if (value < setting->minimum || value > setting->maximum)
            refuse("The setting \"{}\" of {} runs from {} to {}; {} is outside.", name, owner,
                   setting->minimum, setting->maximum, value);
        values[name] = value;
    }
    return values;
}

std::string Setting::describe(double value) const {
    if (value == 0 && !zeroWord.empty())
        return zeroWord;
    return kind == Kind::Choice ? choices[static_cast<size_t>(value)] : fmt::format("{:g}", value);
}

double parseSettingValue(const Setting& setting, std::string_view name, std::string_view text) {
    const std::vector<std::string>& choices = setting.choices;
    const std::string word = lowerCase(trim(text));
    if (const auto chosen = std::ranges::find(choices, word); chosen != choices.end())
        return static_cast<double>(chosen - choices.begin());
    if (!choices.empty())
        refuse("The value \"{}\" of {} is not one of: {}.", text, name, join(choices));
    if (word == "true" || word == "on" || word == "yes")
        return 1;
    if ((!word.empty() && word == setting.zeroWord) || word == "false" || word == "off" || word == "no")
        return 0;
    const auto number = parseNumber(word);
    if (!number)
        refuse("The value \"{}\" of {} is not a number{}.", text, name,
               setting.kind == Setting::Kind::Flag ? ", true or false"
               : setting.zeroWord.empty()          ? ""
                                                   : " or " + setting.zeroWord);
    return *number;
}

} // namespace jostle
