#pragma once

#include "study/study.h"

namespace jostle {

Assumptions guessesAmong(const Assumptions& assumptions);

/// Returns a text such as "preprocessing unit, head logits", which is empty if nothing is guessed.
std::string listGuesses(const Assumptions& assumptions);

/// Refuses if anything is guessed. The message names each guess, with its flag and its alternatives.
void refuseGuesses(const Assumptions& assumptions);

/// Changes the request so that it states this value, as the assumption's flag would.
void stateAssumption(StudyRequest& request, const Assumption& assumption, const std::string& value);

/// Warns of each setting about the data that found nothing to settle.
void noteUnusedReadings(Study& study);

} // namespace jostle
