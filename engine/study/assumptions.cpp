#include "study/assumptions.h"

#include "io/text.h"
#include "settings/field.h"

#include <algorithm>

namespace jostle {

Assumptions guessesAmong(const Assumptions& assumptions) {
    Assumptions guesses;
    std::ranges::copy_if(assumptions, std::back_inserter(guesses), &Assumption::isGuess);
    return guesses;
}

std::string listGuesses(const Assumptions& assumptions) {
    std::vector<std::string> parts;
    for (Assumption& guess : guessesAmong(assumptions)) {
        std::ranges::replace(guess.name, '-', ' ');
        parts.push_back(guess.name + ": " + guess.value);
    }
    return join(parts, "; ");
}

void refuseGuesses(const Assumptions& assumptions) {
    std::vector<std::string> sentences;
    for (const Assumption& guess : guessesAmong(assumptions)) {
        const std::string others =
            guess.alternatives.empty() ? "" : ", or choose from: " + joinSome(guess.alternatives, 12);
        sentences.push_back(fmt::format("The {} \"{}\" is unconfirmed: state it with --{}{}.", guess.name,
                                        guess.value, guess.flag, others));
    }
    if (!sentences.empty())
        refuse("--strict runs on no guess. {}", join(sentences, " "));
}

void stateAssumption(StudyRequest& request, const Assumption& assumption, const std::string& value) {
    Words words{value};
    if (assumption.flag == "preprocess") {
        request.mean.clear();
        request.deviation.clear();
    } else if (assumption.flag == "head" && value != assumption.value) {
        // These are about the head that was chosen before.
        request.classesFile.clear();
        request.activation.clear();
        request.labelOffset.reset();
        request.labelClasses.clear();
    } else if (assumption.flag == "output-node") {
        words.clear();
        for (const std::string& name : split(value, ','))
            words.emplace_back(trim(name));
    } else if (assumption.flag == "drop-column") {
        words.insert(words.begin(), request.reading.dropColumns.begin(), request.reading.dropColumns.end());
    } else if (assumption.flag == "label-column") {
        // The columns of other heads stay.
        words = request.labelColumns;
        std::erase_if(words, [&](const std::string& choice) {
            return choice == assumption.value || choice.ends_with('=' + assumption.value);
        });
        words.push_back(value);
    }
    Arguments arguments;
    arguments.set(assumption.flag, words);
    parseFields(fieldsOf(request), arguments, nullptr);
}

void noteUnusedReadings(Study& study) {
    const StudyRequest& request = study.request;
    const std::pair<const char*, std::string> stated[] = {
        {"split", request.reading.split},        {"array", request.reading.array},
        {"header", request.reading.header},      {"comma", request.reading.comma},
        {"data-layout", request.reading.layout}, {"input-layout", request.inputLayout},
        {"class-names", request.classNames},     {"channels", request.channels}};
    for (const auto& [flag, value] : stated)
        if (!value.empty() && std::ranges::count(study.assumptions, flag, &Assumption::flag) == 0)
            study.warnings.push_back(
                {"unused-setting",
                 fmt::format("--{} doesn't apply to this model and data, so it is not used.", flag)});
}

} // namespace jostle
