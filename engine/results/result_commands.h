#pragma once

#include "project/command_line.h"

namespace jostle {

/// Returns the lines that give the numbers of kept runs. Where the runs are the same attacks on each of some
/// models, that is one `compare`. `open` lends its class names to the runs that are its own.
std::vector<CommandLine> commandsOfRuns(const std::vector<const Experiment*>& runs, const Study& open,
                                        const CommandLine::IsTemporary& isTemporary);

} // namespace jostle
