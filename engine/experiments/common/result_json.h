#pragma once

#include "noise/noise.h"
#include "settings/field.h"
#include "study/study.h"

/// The pieces that several commands have in their JSON and their tables.
namespace jostle {

/// Returns the level as scripts see it, to whom both Off and a level of 0 with the noise on are 0.
inline double plainLevel(double level) {
    return level == barelyOn ? 0 : level;
}

/// Returns "accuracy", or "agreement" if the samples have no labels.
std::string measureName(const Study& study);

/// Returns the name of a class of the chosen head. An index of −1 stands for an output that is not finite.
std::string className(const Study& study, int index);

/// Returns a text such as " towards Bag", or an empty one without a target.
std::string describeTarget(const Study& study, std::optional<int> target);

/// Returns every head's likeliest classes and its output.
Json headsJson(const Study& study, const Prediction& prediction);

Json changeJson(const WeightChange& change);
Json statisticsJson(const Tensor& tensor);

} // namespace jostle
