#pragma once

#include "work/ranks.h"

namespace jostle {

enum ExitStatus { Done = 0, Failed = 1, BadInput = 2, CheckFailed = 3, Interrupted = 130 };

struct Ending {
    ExitStatus status = Done;
    std::string message; ///< For standard error.
};

Ending endingOf(const std::exception_ptr& failure);

/// The whole command line, as one of `ranks`. The leader alone prints and writes the results.
Ending runProgram(const std::string& name, int count, const char* const* arguments, Ranks& ranks);

} // namespace jostle
