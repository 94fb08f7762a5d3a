#pragma once

#include "study/study.h"

namespace jostle {

struct HeadScore {
    size_t samples = 0; ///< 0 for a head without labels.
    double loss = 0;
    std::map<std::string, double> metrics; ///< "accuracy", "top5_accuracy" or "mae".
};

struct Evaluation {
    size_t samples = 0;
    std::vector<HeadScore> heads;
    Warnings warnings;
};

Evaluation evaluate(const Study& study, const Control& control = {});

} // namespace jostle
