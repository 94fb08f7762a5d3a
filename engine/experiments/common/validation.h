#pragma once

#include "attacks/attack.h"
#include "noise/noise.h"
#include "study/study.h"

/// The checks that several kinds of experiment make before any work.
namespace jostle {

/// Whether `index` is missing, or is a class of the chosen head. `lowest` admits the indices below 0 that
/// have a meaning of their own.
bool isClassOf(const Study& study, std::optional<int> index, int lowest = 0);

bool hasInputSize(const Study& study, const Image& image, int64_t channels);

/// Refuses a sample, a class or a mask that the study lacks.
void validateSubject(const Study& study, size_t sample, std::optional<int> label, std::optional<int> target,
                     const Image* mask);

/// Refuses a study that can't be attacked, bad settings, and bad values of ε.
void validateAttack(const Study& study, const AttackChoice& attack, const std::vector<double>& eps);

/// Refuses bad settings, patterns, levels and numbers of trials. It needs no samples.
void validateNoise(const Study& study, const NoiseChoice& noise, const std::vector<double>& levels,
                   size_t trials = 1);

} // namespace jostle
