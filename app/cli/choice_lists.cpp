#include "cli/choice_lists.h"

#include "attacks/attack.h"
#include "experiments/corruption/corruption_profile.h"
#include "experiments/training/training_job.h"
#include "io/text.h"
#include "noise/noise.h"
#include "settings/setting_fields.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns the first attack's usual norm, or that of a later attack which can't work in it.
const Norm* sharedNorm(const std::vector<const Attack*>& attacks) {
    const Norm* shared = attacks.front()->norms.front();
    for (const Attack* attack : attacks)
        if (!attack->takes(shared))
            shared = attack->norms.front();
    return shared;
}

template <class Described>
std::vector<const Described*> listed(const Arguments& arguments, const std::string& flag,
                                     const std::string& usual, const Described& (*named)(std::string_view)) {
    std::vector<const Described*> choices;
    for (const std::string& word : split(arguments.has(flag) ? arguments.text(flag) : usual, ','))
        choices.push_back(&named(trim(word)));
    return choices;
}

template <class Described>
std::vector<Arguments> linesFor(const std::vector<const Described*>& choices, const std::string& flag,
                                const Arguments& arguments) {
    std::vector<Arguments> lines;
    for (const Described* choice : choices) {
        Words assignments = arguments.words("set");
        std::erase_if(assignments, [&](const std::string& word) {
            const Assignment assignment = Assignment::parse(word);
            const auto has = [&](const Described* each) {
                return std::ranges::count(each->settings, assignment.name, &Setting::name) > 0;
            };
            return assignment.group == flag && !has(choice) && std::ranges::any_of(choices, has);
        });
        Arguments& line = lines.emplace_back(arguments);
        line.set(flag, {choice->name});
        line.set("set", assignments);
    }
    return lines;
}

} // namespace

std::vector<Arguments> linesByAttack(const Arguments& arguments) {
    const std::vector<const Attack*> attacks = listed(arguments, "attack", AttackChoice().name, attackNamed);
    Arguments withNorm = arguments;
    if (!arguments.has("norm"))
        withNorm.set("norm", {sharedNorm(attacks)->name()});
    return linesFor(attacks, "attack", withNorm);
}

std::vector<Arguments> linesByNoise(const Arguments& arguments) {
    return linesFor(listed(arguments, "noise", NoiseChoice().name, noiseModelNamed), "noise", arguments);
}

std::vector<Arguments> linesByCorruption(const Arguments& arguments) {
    const std::vector<std::string> words = split(arguments.text("corruption"), ',');
    const auto isGeometric = [](const std::string& word) {
        return CorruptionRequest::of(word, false, {}, 0).leading().isGeometric();
    };
    // A flag that none of them takes stays on each line, where it is refused.
    const bool isMixed = std::ranges::any_of(words, isGeometric) && !std::ranges::all_of(words, isGeometric);
    std::vector<Arguments> lines;
    for (const std::string& word : words) {
        Arguments& line = lines.emplace_back(arguments);
        line.set("corruption", {word});
        if (isMixed && isGeometric(word)) {
            line.set("severity", {});
        } else if (isMixed) {
            line.set("level", {});
            line.set("worst", {});
        }
    }
    return lines;
}

std::vector<Arguments> linesByStrategy(const Arguments& arguments) {
    return linesFor(listed(arguments, "strategy", TrainingRequest().strategy, strategyNamed), "strategy",
                    arguments);
}

} // namespace jostle
