#pragma once

#include "work/ranks.h"

#include <vector>

namespace jostle {

enum ExitStatus { Done = 0, Failed = 1, BadInput = 2, CheckFailed = 3, Interrupted = 130 };

struct Ending {
    ExitStatus status = Done;
    std::string message; ///< For standard error.
};

Ending endingOf(const std::exception_ptr& failure);

struct Host;

/// Runs the command that the words name, as one of `ranks`, and throws what it throws. The first word is the
/// program's name.
ExitStatus runWords(const std::vector<std::string>& words, Ranks& ranks, const Host& host);

/// The whole command line, as one of `ranks`. The leader alone prints and writes the results.
Ending runProgram(const std::string& name, int count, const char* const* arguments, Ranks& ranks);

} // namespace jostle
