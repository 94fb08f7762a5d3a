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
    const DataReading& reading = request.reading;
    const SampleSet& set = study.samples;
    const auto warnIf = [&](bool isUnused, std::string_view flag) {
        if (isUnused)
            study.warnings.push_back(
                {"unused-setting",
                 fmt::format("--{} doesn't apply to this model and data, so it is not used.", flag)});
    };
    // Each of these leaves an assumption wherever it is used.
    const std::pair<const char*, std::string> stated[] = {{"split", reading.split},
                                                          {"array", reading.array},
                                                          {"header", reading.header},
                                                          {"comma", reading.comma},
                                                          {"data-layout", reading.layout},
                                                          {"input-layout", request.inputLayout},
                                                          {"architecture", request.architecture},
                                                          {"weights-key", request.weightsKey},
                                                          {"class-names", request.classNames},
                                                          {"channels", request.channels},
                                                          {"background", reading.background},
                                                          {"folder-order", request.folderOrder}};
    for (const auto& [flag, value] : stated)
        warnIf(!value.empty() && std::ranges::count(study.assumptions, flag, &Assumption::flag) == 0, flag);

    warnIf(!reading.fileColumn.empty() && set.table != SetTable::OfFiles, "file-column");
    warnIf(!reading.dropColumns.empty() && set.table == SetTable::None, "drop-column");
    warnIf(!request.clientColumn.empty() && set.table == SetTable::None && set.allColumns.size() < 2,
           "client-column");
    warnIf(!reading.labelsFile.empty() && set.size() == 0, "labels");
    warnIf(request.labelOffset && set.allColumns.empty(), "label-offset");
    warnIf(!request.labelClasses.empty() && set.allColumns.empty(), "map-label");
    warnIf(request.resize && set.areFeatures, "resize");
    warnIf(request.cropFraction != 1 && set.areFeatures, "crop-fraction");
    warnIf(!request.interpolation.empty() && set.areFeatures, "interpolation");
}

} // namespace jostle
