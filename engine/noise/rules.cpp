#include "noise/rules.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <ranges>

namespace jostle {
namespace {

NoiseRule readRule(const std::string& text) {
    const size_t equals = text.find('=');
    const size_t colon = text.find(':', equals);
    if (equals == 0 || colon == std::string::npos || colon + 1 == text.size())
        refuse("Write TENSORS=NOISE:LEVEL, such as conv1.weight=quantize:4.");
    const NoiseModel& model = noiseModelNamed(trim(text.substr(equals + 1, colon - equals - 1)));
    if (model.draw == nullptr)
        refuse("The noise \"{}\" depends on the samples, so it can only be swept, with --noise.", model.name);
    const std::vector<std::string> parts = split(text.substr(colon + 1), ',');
    return {.noise = {.name = model.name,
                      .settings = parseTrailingSettings(parts, model.settings, model.title + " noise"),
                      .tensors = {std::string(trim(text.substr(0, equals)))}},
            .level = model.unit.parse(parts.front())};
}

} // namespace

SettingValues parseTrailingSettings(const std::vector<std::string>& parts, const std::vector<Setting>& known,
                                    const std::string& owner) {
    SettingValues values;
    for (const std::string& part : parts | std::views::drop(1)) {
        const size_t equals = part.find('=');
        if (equals == std::string::npos)
            refuse("A comma is followed by SETTING=VALUE, not by \"{}\".", part);
        const Setting& setting = settingNamed(known, trim(part.substr(0, equals)), owner);
        const double value = parseSettingValue(setting, setting.name, part.substr(equals + 1));
        setting.validate(value, owner);
        values.erase(setting.name);
        if (value != setting.defaultValue)
            values[setting.name] = value;
    }
    return values;
}

NoiseRule NoiseRule::parse(const std::string& text) {
    try {
        return readRule(text);
    } catch (const InputError& error) {
        refuse("The rule \"{}\" can't be read. {}", text, error.what());
    }
}

std::string NoiseRule::text() const {
    std::string levelText = fmt::format("{}", level == barelyOn ? 0 : level);
    if (level == 0)
        levelText = "off";
    // The first = ends the pattern, so one in a tensor's name is left to a wildcard.
    std::string pattern = noise.tensors.at(0);
    std::ranges::replace(pattern, '=', '?');
    std::string text = fmt::format("{}={}:{}", pattern, noise.name, levelText);
    for (const Setting& setting : noise.model().settings)
        if (const double value = valueOf(setting, noise.settings); value != setting.defaultValue)
            text += fmt::format(",{}={}", setting.name,
                                setting.choices.empty() ? fmt::format("{}", value) : setting.describe(value));
    return text;
}

std::string NoiseRule::title() const {
    const std::string settings =
        NoiseChoice{noise.name, noise.settings}.title().substr(noise.model().title.size());
    return fmt::format("{} {}{}", noise.model().title, noise.model().unit.format(level), settings);
}

WeightSet applyRules(const Graph& graph, WeightSet weights, const std::vector<std::string>& rules,
                     uint64_t seed) {
    // A rule's draw doesn't change when others are added or removed, unless they are its like.
    std::map<std::string, uint64_t> earlier;
    for (const std::string& text : rules) {
        const NoiseRule rule = NoiseRule::parse(text);
        const std::string identity = fmt::format("{}={}", rule.noise.tensors.front(), rule.noise.name);
        const RandomKey key = RandomKey(seed).with("rule").with(identity).with(earlier[identity]++);
        try {
            weights = NoiseTrial(graph, weights, rule.noise, key).at(rule.level);
        } catch (const InputError& error) {
            refuse("The rule \"{}\" can't be applied. {}", text, error.what());
        }
    }
    return weights;
}

} // namespace jostle
