#include "experiments/check/requirement.h"
#include "experiments/corruption/corruption_profile.h"
#include "io/text.h"

namespace jostle {

std::optional<Gauge> corruptionGauge(const std::string& text) {
    const size_t at = text.rfind('@');
    const std::vector<std::string> words = split(lowerCase(text.substr(0, at)), ':');
    if (words.size() < 2 || trim(words.front()) != "corruption")
        return std::nullopt;
    if (at == std::string::npos)
        refuse("Say how strong the corruption is, as in corruption:jpeg-compression@3.");
    const bool worst = words.size() == 3 && trim(words.back()) == "worst";
    if (words.size() > 2 && !worst)
        refuse("Only :worst may follow the name, as in corruption:rotate:worst@30.");
    const Corruption& leading = CorruptionRequest::of(words[1], worst, {}, 0).leading();
    const CorruptionChoice choice{leading.name, parseLevel(leading, text.substr(at + 1)), worst};
    choice.validate();
    const CorruptionRequest blank = CorruptionRequest::of(words[1], worst, {choice.level}, 0);
    const bool isMean = blank.corruptions.size() > 1;

    const auto measure = [blank, choice, isMean](const Measuring& measuring) {
        CorruptionRequest request = blank;
        request.seed = measuring.seed;
        const CorruptionProfile profile =
            corruptionProfile(measuring.study, request, measuring.control,
                              [&](const CorruptionProfile& partial) { measuring.onProgress(partial.done); });
        const CurvePoint& point = profile.overall.points.back();
        Measurement measurement{.value = point.value,
                                .interval = point.band,
                                .samples = profile.samples,
                                .warnings = profile.warnings,
                                .scores = point.scores};
        if (!isMean)
            measurement.example = ComparisonRequest{.seed = measuring.seed, .corruption = choice};
        return measurement;
    };
    const std::string description = isMean ? fmt::format("on average over {} corruptions at severity {:g}",
                                                         blank.corruptions.size(), choice.level)
                                           : "under " + choice.description();
    return Gauge{description, [blank](const Study& study) { CorruptionKind::validate(study, blank); },
                 measure};
}

std::string gaugeText(const CorruptionChoice& corruption) {
    return fmt::format("corruption:{}{}@{}", corruption.name, corruption.worst ? ":worst" : "",
                       corruption.level);
}

} // namespace jostle
