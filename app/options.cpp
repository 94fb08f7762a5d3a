#include "options.h"

#include "core/error.h"
#include "experiments/common/shared_fields.h"
#include "settings/setting_fields.h"

#include <filesystem>

namespace jostle {

StudyRequest StudyOptions::request(bool wantsSet) const {
    if (std::error_code ignored; std::filesystem::is_directory(input, ignored))
        refuse("--input takes one image, and {} is a folder. Use --data for a set.", input);
    StudyRequest request = study;
    if (!input.empty() && (!wantsSet || study.data.empty()))
        request.data = {input};
    if (request.sample && !request.sampleSeed)
        request.sampleSeed = seed;
    if (request.hardware.isRandom() && !request.hardware.seed)
        request.hardware.seed = seed;
    return request;
}

Fields fieldsOf(StudyOptions& options) {
    const auto parseAssignments = [&options](const Words& words, const Study*) {
        for (const std::string& word : words)
            Assignment::parse(word);
        options.assignments = words;
    };
    return joined({fieldsOf(options.study),
                   {field(options.input, {.flag = "input",
                                          .help = "One image, or one sample as .npy.",
                                          .placeholder = "FILE",
                                          .heading = "Data"}),
                    seedField(options.seed), precisionField(options.precision), setFlag(parseAssignments)}});
}

} // namespace jostle
