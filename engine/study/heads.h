#pragma once

#include "study/study.h"

namespace jostle {

/// Takes the head that the user has named, or else the first that gives scores.
void chooseHead(Study& study);

/// From the user's list, else the model's metadata, else ImageNet's for a head of that size.
void nameClasses(Study& study);

/// Gives the chosen head the meaning that the user has stated. Its classes must have their names.
void applyActivation(Study& study);

/// Records what the chosen head's scores were taken to mean, once its labels are known.
void noteActivation(Study& study);

/// A multi-label head without labels is scored against its own answers, which so become its classes.
void addPredictedSets(Study& study, const Control& control);

} // namespace jostle
