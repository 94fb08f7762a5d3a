#pragma once

#include "options.h"

namespace jostle {

enum class FrontEnd { CommandLine, Window };

/// Empty if it has printed the help or the version, and there is nothing more to do.
std::optional<Options> parseArguments(FrontEnd frontEnd, int count, const char* const* arguments);

} // namespace jostle
