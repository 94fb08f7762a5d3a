#pragma once

#include "study/study.h"

namespace jostle {

/// Takes the user's preprocessing, else the one that the model's files state or its graph shows, else the one
/// that models of this origin and shape usually take.
void choosePreprocessing(Study& study);

/// Returns the presets that could suit the model, each with the channel order that the user has stated.
std::vector<Preprocessing> plausiblePreprocessings(const Study& study);

/// Records the preprocessing and the channel order as assumptions, and warns if they are guesses.
void notePreprocessing(Study& study);

} // namespace jostle
