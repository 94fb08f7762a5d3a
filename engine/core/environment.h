#pragma once

#include <string>

namespace jostle {

/// The value of an environment variable, which is empty if the variable is not set.
std::string environmentVariable(const char* name);

} // namespace jostle
