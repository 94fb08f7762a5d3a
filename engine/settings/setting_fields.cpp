#include "settings/setting_fields.h"

#include "core/error.h"
#include "io/text.h"
#include "settings/stored_json.h"

#include <algorithm>

namespace jostle {
namespace {

Json storedValue(const Setting& setting, double value) {
    switch (setting.kind) {
    case Setting::Kind::Choice:
        return setting.describe(value);
    case Setting::Kind::Flag:
        return value != 0;
    case Setting::Kind::Integer:
        return static_cast<int64_t>(value);
    case Setting::Kind::Real:
        break;
    }
    return value;
}

std::string exactText(const Setting& setting, double value) {
    return setting.kind == Setting::Kind::Choice ? setting.describe(value) : fmt::format("{}", value);
}

} // namespace

Assignment Assignment::parse(const std::string& text) {
    const size_t dot = text.find('.');
    const size_t equals = text.find('=');
    const std::string group = text.substr(0, dot);
    const bool isKnownGroup = group == "attack" || group == "noise" || group == "strategy";
    if (equals == std::string::npos || dot > equals || !isKnownGroup)
        refuse("--set takes attack.NAME=VALUE, noise.NAME=VALUE or strategy.NAME=VALUE, not \"{}\". With "
               "--plot, it also takes figure.NAME=VALUE.",
               text);
    return {group, text.substr(dot + 1, equals - dot - 1), text.substr(equals + 1)};
}

Field storedSettings(const std::string& key, SettingValues& values, const KnownSettings& known) {
    const auto store = [&values, known] {
        std::map<std::string, Json> byName;
        for (const Setting& setting : known())
            if (const double value = valueOf(setting, values);
                setting.sinceVersion == 1 || value != setting.defaultValue)
                byName[setting.name] = storedValue(setting, value);
        return JsonWriter::jsonOf(byName);
    };
    const auto load = [&values, known, key](const Json& json, const std::string& place) {
        std::map<std::string, Json> byName;
        JsonReader::read(json, byName, place);
        for (const auto& [name, stored] : byName) {
            const Setting& setting = settingNamed(known(), name, fmt::format("Its \"{}\"", key));
            const double value = parseSettingValue(
                setting, name, stored.is_string() ? stored.get<std::string>() : stored.dump());
            setting.validate(value, key);
            // Requests hold only what was chosen, so that equal requests compare as equal.
            if (value != setting.defaultValue)
                values[name] = value;
        }
    };
    return {.key = key, .store = store, .load = load};
}

Field setFlag(const std::function<void(const Words&, const Study*)>& parse) {
    return {.flag = "set",
            .help = "A further setting of the attack, the noise, the strategy or the figure; see below.",
            .placeholder = "GROUP.NAME=VALUE",
            .heading = "Running",
            .form = Field::Form::Repeated,
            .parse = parse};
}

Field groupedSettings(const std::string& key, const std::string& group, SettingValues& values,
                      const KnownSettings& known) {
    const auto parse = [&values, known, group](const Words& words, const Study*) {
        for (const std::string& word : words) {
            const Assignment assignment = Assignment::parse(word);
            if (assignment.group != group)
                continue;
            const Setting& setting = settingNamed(known(), assignment.name, "This " + group);
            const double value = parseSettingValue(setting, group + '.' + setting.name, assignment.value);
            setting.validate(value, "the " + group);
            values[setting.name] = value;
        }
    };
    const Field stored = storedSettings(key, values, known);
    Field field = setFlag(parse);
    field.key = key;
    field.store = stored.store;
    field.load = stored.load;
    field.spell = [&values, known, group](const Study*) {
        Words words;
        for (const Setting& setting : known())
            if (const double value = valueOf(setting, values); value != setting.defaultValue)
                words.push_back(fmt::format("{}.{}={}", group, setting.name, exactText(setting, value)));
        return words;
    };
    return field;
}

Fields settingFlags(SettingValues& values, const std::vector<Setting>& known) {
    Fields fields;
    for (const Setting& setting : known) {
        Field field{.flag = setting.name, .help = setting.help};
        if (setting.kind == Setting::Kind::Flag)
            field.form = Field::Form::Switch;
        else
            field.help += fmt::format(" Default: {}.", setting.describe(setting.defaultValue));
        if (setting.kind == Setting::Kind::Choice)
            field.placeholder = join(setting.choices, "|");
        else
            field.placeholder = setting.kind == Setting::Kind::Integer ? "N" : "X";
        field.parse = [&values, &setting](const Words& words, const Study*) {
            values[setting.name] = parseSettingValue(setting, "--" + setting.name, words.back());
        };
        // A value that was chosen is spelled even if it is the default, which can depend on another setting.
        field.spell = [&values, &setting](const Study*) -> Words {
            if (!values.contains(setting.name))
                return {};
            const double value = values.at(setting.name);
            if (setting.kind == Setting::Kind::Flag)
                return value != 0 ? Words{"on"} : Words();
            return {exactText(setting, value)};
        };
        fields.push_back(std::move(field));
    }
    return fields;
}

} // namespace jostle
