#include "experiments/check/requirement.h"

#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

double readShare(std::string_view text) {
    const std::optional<double> share = parseNumber(text);
    if (!share)
        refuse("\"{}\" is not a share, such as 0.8 or 80%.", text);
    if (*share > 1 && *share <= 100 && text.find('%') == std::string_view::npos)
        refuse("A share runs from 0 to 1. For a percentage, write {}%.", text);
    if (*share < 0 || *share > 1)
        refuse("A share runs from 0 to 1, or from 0% to 100%.");
    return *share;
}

/// Whether every class has enough samples for its own accuracy to mean something.
bool hasFullClasses(const Study& study) {
    constexpr size_t enough = 20;
    std::map<float, size_t> counts;
    for (size_t sample = 0; sample < study.samples.size(); ++sample)
        if (const std::optional<float> label = study.samples.label(study.headIndex, sample))
            ++counts[*label];
    return !counts.empty() &&
           std::ranges::all_of(counts, [](const auto& entry) { return entry.second >= enough; });
}

} // namespace

Requirement Requirement::parse(const std::string& text) {
    try {
        for (const std::string_view sign : {">=", "≥"}) {
            if (const size_t place = text.find(sign); place != std::string::npos) {
                const std::string_view whole = text;
                Gauge gauge = readGauge(std::string(trim(whole.substr(0, place))));
                return {std::move(gauge), readShare(trim(whole.substr(place + sign.size())))};
            }
        }
        refuse("Write it as WHAT>=SHARE, such as pgd@2/255>=80%. In a shell, put it in quotes.");
    } catch (const InputError& error) {
        refuse("Can't read the requirement \"{}\". {}", text, error.what());
    }
}

std::string Requirement::description() const {
    return fmt::format("At least {:g}% {}", 100 * share, gauge.description);
}

bool Requirement::isMetBy(double value) const {
    // A mean over trials can fall a rounding short of the share that it equals.
    return value >= share - 1e-12;
}

std::vector<std::string> standardRequirements(const Study& study) {
    constexpr size_t fewClasses = 20;
    constexpr int64_t smallSide = 32;
    const int clean = study.head().classCount() <= fewClasses ? 85 : 65;
    std::vector<std::string> texts;
    const auto add = [&](std::string_view what, int points) {
        texts.push_back(fmt::format("{}>={}%", what, points));
    };
    add("clean", clean);
    if (hasFullClasses(study))
        add("class:clean", clean - 25);
    // A table's ε is in the units of its features, which only its owner knows.
    if (const InputSpec& input = study.classifier.input();
        input.isImage && study.classifier.preprocessing.bounded && !study.samples.areFeatures) {
        const bool isSmallAndGrey = input.channels == 1 && std::max(input.height, input.width) <= smallSide;
        add(isSmallAndGrey ? "random@0.1" : "random@8/255", clean - 5);
        add(isSmallAndGrey ? "pgd@8/255" : "pgd@1/255", clean - 35);
    }
    if (std::ranges::count(study.network().graph().weights, Role::Kernel, &WeightInfo::role) > 0) {
        add("noise:gaussian@5%", clean - 5);
        add("noise:quantize@8", clean - 2);
    }
    return texts;
}

} // namespace jostle
