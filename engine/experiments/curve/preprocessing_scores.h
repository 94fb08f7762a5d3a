#pragma once

#include "study/study.h"

namespace jostle {

struct PreprocessingScore {
    std::string name;
    double clean = 0;
    double attacked = 0;
};

/// How the model does under each preprocessing that could suit it. Those that tie on clean samples can lie
/// far apart under attack, since each gives ε another size inside the model.
struct PreprocessingScores {
    size_t samples = 0;
    double eps = 0; ///< This is where the attack has halved the accuracy of the study's own preprocessing.
    std::string attack;                     ///< This is the attack's title.
    std::vector<PreprocessingScore> scores; ///< The study's own comes first.
};

/// Whether the study has labelled images, and more than one way to feed them.
bool canScorePreprocessings(const Study& study);

/// Runs a short PGD on a random sample of the set. `onScore` gets the scores so far after each one.
PreprocessingScores scorePreprocessings(const Study& study, const Control& control = {},
                                        const std::function<void(const PreprocessingScores&)>& onScore = {});

} // namespace jostle
