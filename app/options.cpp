#include "options.h"

#include "experiments/attacker.h"
#include "io/text.h"

#include <cmath>
#include <filesystem>

namespace jostle {

SettingValues Options::settingsFor(std::string_view wanted, const std::vector<Setting>& known) const {
    SettingValues values;
    for (const std::string& assignment : settings) {
        const size_t dot = assignment.find('.');
        const size_t equals = assignment.find('=');
        const std::string group = assignment.substr(0, dot);
        if (equals == std::string::npos || dot > equals ||
            (group != "attack" && group != "noise" && group != "strategy"))
            refuse("--set takes attack.NAME=VALUE, noise.NAME=VALUE or strategy.NAME=VALUE, not \"{}\".",
                   assignment);
        if (group != wanted)
            continue;
        const std::string name = assignment.substr(dot + 1, equals - dot - 1);
        const auto setting = std::ranges::find(known, name, &Setting::name);
        // An unknown name is refused later, with the list of known ones.
        values[name] = setting == known.end() ? 0
                                              : parseSettingValue(*setting, assignment.substr(0, equals),
                                                                  assignment.substr(equals + 1));
    }
    return values;
}

namespace {

ImageSize parseSize(const std::string& text) {
    constexpr double largest = 8192;
    std::vector<int64_t> sides;
    const std::vector<std::string> parts = split(lowerCase(text), 'x');
    for (const std::string& part : parts) {
        const auto side = parseDecimal(part);
        if (parts.size() > 2 || !side || *side < 1 || *side > largest || *side != std::round(*side))
            refuse("--input-size takes HEIGHTxWIDTH, each from 1 to {}, not \"{}\".", largest, text);
        sides.push_back(static_cast<int64_t>(*side));
    }
    return {sides.front(), sides.back()};
}

} // namespace

std::vector<double> parseList(const std::string& text, std::string_view flag) {
    std::vector<double> values;
    for (const std::string& part : text.empty() ? std::vector<std::string>() : split(text, ',')) {
        const auto value = parseNumber(part);
        if (!value)
            refuse("{}: \"{}\" is not a number. Write 0.03, 8/255 or 3%, with commas between them.", flag,
                   part);
        values.push_back(*value + 0.0); // Turns −0 into 0.
    }
    return values;
}

std::optional<double> parseSingle(const std::string& text, std::string_view flag) {
    const std::vector<double> values = parseList(text, flag);
    if (values.size() > 1)
        refuse("{} takes one number here, not a list.", flag);
    return values.empty() ? std::nullopt : std::optional(values.front());
}

StudyRequest Options::studyRequest(bool wantsSet) const {
    StudyRequest request = study;
    std::error_code ignored;
    if (std::filesystem::is_directory(input, ignored))
        refuse("--input takes one image, and {} is a folder. Use --data for a set.", input);
    if (const std::string& chosen = input.empty() || (wantsSet && !data.empty()) ? data : input;
        !chosen.empty())
        request.data = {chosen};
    std::vector<std::string> images;
    for (const std::string& path : paths) {
        if (namesAModel(path))
            request.model = path;
        else
            images.push_back(path);
    }
    if (!images.empty())
        request.data = images;
    for (const std::string& pair : labelClasses) {
        const size_t equals = pair.rfind('=');
        if (equals == std::string::npos || equals == 0)
            refuse("--map-label takes LABEL=CLASS, or LABEL= to leave it out, not \"{}\".", pair);
        request.labelClasses[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
    request.mean = parseList(mean, "--mean");
    request.deviation = parseList(deviation, "--std");
    if (!resize.empty())
        request.resize = resize == "crop" ? Resize::Crop : Resize::Stretch;
    if (!inputSize.empty())
        request.inputSize = parseSize(inputSize);
    return request;
}

std::vector<AttackChoice> Options::attackChoices() const {
    std::vector<const Attack*> attacks;
    for (const std::string& name : split(attack, ','))
        attacks.push_back(&attackNamed(trim(name)));
    if (attacks.size() > 1 && command != "curve")
        refuse("Only \"curve\" takes a list of attacks.");
    Norm shared = attacks.front()->norms.front();
    for (const Attack* each : attacks)
        shared = each->takes(shared) ? shared : each->norms.front();

    std::vector<AttackChoice> choices;
    for (const Attack* each : attacks) {
        AttackChoice choice{
            each->name, norm.empty() ? shared : normNamed(norm), settingsFor("attack", each->settings),
            usablePrecision(precision == "bf16" ? Precision::Bf16 : Precision::Fp32), allHeads};
        // In a list, a setting goes to the attacks that have it.
        std::erase_if(choice.settings, [&](const auto& entry) {
            const auto has = [&](const Attack* other) { return other->hasSetting(entry.first); };
            return !has(each) && std::ranges::any_of(attacks, has);
        });
        if (steps && each->hasSetting("steps"))
            choice.settings["steps"] = *steps;
        choice.allSettings();
        choices.push_back(choice);
    }
    return choices;
}

NoiseChoice Options::noiseChoice() const {
    NoiseChoice choice{noise, settingsFor("noise", noiseModelNamed(noise).settings), tensors};
    choice.allSettings();
    return choice;
}

std::vector<double> Options::levels() const {
    const LevelUnit& unit = noiseChoice().model().unit;
    std::vector<double> values;
    for (const std::string& part : level.empty() ? std::vector<std::string>() : split(level, ','))
        values.push_back(unit.parse(part));
    return values;
}

double Options::singleLevel() const {
    const std::vector<double> values = levels();
    if (values.size() > 1)
        refuse("--level takes one number here, not a list.");
    return values.empty() ? 0 : values.front();
}

std::optional<int> classNamed(const Study& study, const std::string& text) {
    if (text.empty())
        return std::nullopt;
    study.requireClasses();
    return findClass(study.head().classes, text);
}

std::optional<int> targetNamed(const Study& study, const std::string& text) {
    return text == "least-likely" && !study.head().classes.find(text) ? leastLikelyClass
                                                                      : classNamed(study, text);
}

std::string_view jostleVersion() {
    return JOSTLE_VERSION;
}

} // namespace jostle
