#include "settings/setting.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {

std::string Setting::describe(double value) const {
    if (value == 0 && !zeroWord.empty())
        return zeroWord;
    return kind == Kind::Choice ? choices[static_cast<size_t>(value)] : fmt::format("{:g}", value);
}

void Setting::validate(double value, std::string_view owner) const {
    if (kind != Kind::Real && value != std::round(value))
        refuse("The setting \"{}\" of {} is a whole number, not {}.", name, owner, value);
    if (value < minimum || value > maximum)
        refuse("The setting \"{}\" of {} runs from {} to {}; {} is outside.", name, owner, minimum, maximum,
               value);
}

const Setting& settingNamed(std::span<const Setting> settings, std::string_view name,
                            std::string_view owner) {
    std::vector<std::string> names;
    for (const Setting& setting : settings) {
        if (setting.name == name)
            return setting;
        names.push_back(setting.name);
    }
    refuse("{} has no setting \"{}\". {}", owner, name,
           names.empty() ? "It has none." : "It has: " + join(names) + ".");
}

double valueOf(const Setting& setting, const SettingValues& chosen) {
    const auto found = chosen.find(setting.name);
    return found == chosen.end() ? setting.defaultValue : found->second;
}

void validateSettings(std::span<const Setting> settings, const SettingValues& chosen,
                      std::string_view owner) {
    for (const auto& [name, value] : chosen)
        settingNamed(settings, name, owner).validate(value, owner);
}

SettingValues completeSettings(std::span<const Setting> settings, const SettingValues& chosen,
                               std::string_view owner) {
    validateSettings(settings, chosen, owner);
    SettingValues values;
    for (const Setting& setting : settings)
        values[setting.name] = valueOf(setting, chosen);
    return values;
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
    if (const auto number = parseNumber(word))
        return *number;
    std::string alternatives;
    if (setting.kind == Setting::Kind::Flag)
        alternatives = ", true or false";
    else if (!setting.zeroWord.empty())
        alternatives = " or " + setting.zeroWord;
    refuse("The value \"{}\" of {} is not a number{}.", text, name, alternatives);
}

} // namespace jostle
