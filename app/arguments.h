#pragma once

#include "options.h"

namespace jostle {

/// `program` is "jostle" for the window. Empty if it has printed the help or the version, and there is
/// nothing more to do.
std::optional<Options> parseArguments(const std::string& program, int count, const char* const* arguments);

} // namespace jostle
