#include "noise/noise_model.h"

#include "core/error.h"
#include "io/text.h"

#include <cmath>

namespace jostle {
namespace {

constexpr std::pair<std::string_view, double> durations[] = {
    {"y", 365 * 86400}, {"d", 86400}, {"h", 3600}, {"min", 60}, {"s", 1}};

std::string_view exampleLevels(LevelUnit::Kind kind) {
    if (kind == LevelUnit::Kind::Seconds)
        return "3600, 1h, 7d or 1y";
    if (kind == LevelUnit::Kind::Bits || kind == LevelUnit::Kind::Count)
        return "8";
    return "0.05 or 5%";
}

} // namespace

std::string LevelUnit::format(double level) const {
    if (level == 0)
        return "Off";
    if (level == barelyOn)
        level = 0;
    switch (kind) {
    case Kind::Share:
        return fmt::format("{:.4g}%", 100 * level);
    case Kind::Bits:
        return fmt::format("{:g} bits", level);
    case Kind::Probability:
        if (std::string text = fmt::format("{:.3g}", level); text.find("e-0") != std::string::npos)
            return text.erase(text.find("e-0") + 2, 1);
        break;
    case Kind::Seconds:
        for (const auto& [name, length] : durations)
            if (level >= length || length == 1)
                return fmt::format("{:.3g} {}", level / length, name);
        break;
    case Kind::Count:
        return fmt::format("{:.0f}", level);
    case Kind::Amount:
        break;
    }
    return fmt::format("{:.4g}", level);
}

double LevelUnit::parse(std::string_view text) const {
    std::string word = lowerCase(trim(text));
    if (word == "off")
        return 0;
    double factor = 1;
    const auto takeOff = [&](std::string_view suffix) {
        const bool found = word.ends_with(suffix);
        word.resize(word.size() - (found ? suffix.size() : 0));
        return found;
    };
    if (kind == Kind::Bits && !takeOff("bits"))
        takeOff("bit");
    for (const auto& [name, length] : durations)
        if (kind == Kind::Seconds && factor == 1 && takeOff(name))
            factor = length;
    const auto number = parseNumber(trim(word));
    if (!number)
        refuse("\"{}\" is not a number. Write off, or a level such as {}.", text, exampleLevels(kind));
    double level = *number * factor;
    if (*number == 0)
        level = zeroIsOn() ? barelyOn : 0;
    check(level);
    return level;
}

void LevelUnit::check(double level) const {
    if (level == 0)
        return;
    if (kind == Kind::Bits && (level < least || level > most || level != std::round(level)))
        refuse("The noise level is a whole number of bits from {} to {}, not {:g}.", least, most, level);
    if (kind == Kind::Count && level != std::round(level))
        refuse("The noise level is {}, so it is a whole number, not {:g}.", meaning, level);
    if (level < least)
        refuse("The noise level {:g} is {}.", level, least == 0 ? "negative" : "too large");
    if (level > most)
        refuse("The noise level {:g} is too large: it is {}, at most {:g}.", level, meaning, most);
}

const std::vector<NoiseModel>& allNoiseModels() {
    static const std::vector<NoiseModel> models = {
        gaussianNoise(), absoluteGaussianNoise(), multiplicativeNoise(), uniformNoise(), shiftNoise(),
        pruning(),       quantisation(),          channelQuantisation(), bitFlips(),     countedBitFlips(),
        stuckCells(),    phaseChangeMemory(),     worstCaseNoise()};
    return models;
}

const NoiseModel& noiseModelNamed(std::string_view name) {
    std::vector<std::string> names;
    for (const NoiseModel& model : allNoiseModels()) {
        if (model.name == name)
            return model;
        names.push_back(model.name);
    }
    refuse("There is no noise \"{}\". Choose from: {}.", name, join(names));
}

NoiseModel worstCaseNoise() {
    using enum Setting::Kind;
    return {
        .name = "worst-case",
        .title = "Worst case",
        .help =
            "Climbs the loss by its gradient, with each tensor's change limited to a share of its length.",
        .unit = {.kind = LevelUnit::Kind::Share,
                 .symbol = "ρ",
                 .meaning = "the change's length as a share of each tensor's",
                 .grid = {1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.02, 0.05, 0.1, 0.2}},
        .draw = nullptr,
        .isRandom = false,
        .settings = {
            {"steps", "Ascent steps", "The ascent takes this many gradient steps.", Integer, 10, 1, 10000},
            {"samples", "Samples", "The loss is taken on this many samples.", Integer, 64, 1, 1e6}}};
}

} // namespace jostle
