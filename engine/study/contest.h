#pragma once

#include "study/study.h"

namespace jostle {

/// One way to read the model and the labels together.
struct Reading {
    Preprocessing preprocessing;
    /// These are the chosen head's labels for the whole source.
    const Labels* labels = nullptr;
};

struct ContestResult {
    /// This is the reading to use. It is the first, unless another has clearly beaten that.
    size_t winner = 0;
    /// No reading with another preprocessing has stayed in the contest.
    bool preprocessingIsClear = false;
    bool labelsAreClear = false;
    /// This reading has scored far better, but in a way that the failure under test could explain.
    std::optional<size_t> offered;
    /// For each reading, the share of the tried samples that it got right.
    std::vector<double> accuracies;
};

/// Tries the readings on up to `mostSamples` labelled samples from the whole source, so that the outcome
/// doesn't change with the offset and the limit. If the set `isAttacked`, no score decides.
ContestResult holdContest(const Study& study, const std::vector<Reading>& readings, size_t mostSamples,
                          bool isAttacked, const Control& control);

} // namespace jostle
