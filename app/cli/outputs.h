#pragma once

#include "cli/command.h"

#include <functional>
#include <string>
#include <vector>

namespace jostle {

/// The paths that the line gives to the flags that name outputs.
std::vector<std::string> outputPathsOf(const Fields& fields, const Arguments& arguments);

/// Leaves the command the values of --set that are not about the figure, and refuses them if it takes none.
void removeFigureSettings(Arguments& arguments, Command& command);

/// Finds out before a long run that one of its results would have nowhere to go.
void checkOutputs(const Command& command, const Fields& fields, const Invocation& call);

/// Runs `write`, and returns whether it succeeded. A failure is only kept for `deliver`, since the result is
/// still worth printing and the other outputs are still worth writing.
bool tryOutput(Invocation& call, const std::function<void()>& write);

/// Prints the report, or else its warnings alone and throws.
void printOrWarn(const Report& report, const OutputOptions& output, double seconds);

/// Writes the report's figure to `output.plot`, if it has one. This needs the fonts.
void writeFigure(const Report& report, const OutputOptions& output);

/// Has the host present the report, and writes its table and its figure. Then it throws if the report has a
/// failure, or if any output of the command has failed.
void deliver(Report report, Invocation& call, const Host& host, double seconds);

} // namespace jostle
