#pragma once

#include "settings/arguments.h"

/// A flag such as --attack may list several choices. These return the line as it would be typed for each one,
/// where a value of --set goes to the choices that have that setting.
namespace jostle {

/// Without --norm, all the attacks get one that they share.
std::vector<Arguments> linesByAttack(const Arguments& arguments);
std::vector<Arguments> linesByCorruption(const Arguments& arguments);
std::vector<Arguments> linesByNoise(const Arguments& arguments);
std::vector<Arguments> linesByStrategy(const Arguments& arguments);

} // namespace jostle
