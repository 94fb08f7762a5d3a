#pragma once

#include "cli/command.h"

namespace jostle {

/// Where finished work is kept, and whether to go on from it.
struct ResumeOptions {
    bool resume = false;
    std::string journal;
    std::string checkpoint;
};

Fields journalFields(ResumeOptions& options);

/// Runs an experiment with a line of progress, and returns it with its result. One that is shared runs on all
/// ranks with a journal, and needs its hashes. Any other runs on the leader, and the other ranks get no
/// result. If it is interrupted, the result is the finished part.
Experiment follow(const Experiment& experiment, const Study& study, Invocation& call,
                  const ResumeOptions& resuming, Report& report, RunContext::PictureMaker picture = nullptr);

/// Says in the report how much came from a journal, if --resume was given.
void noteResumption(Report& report, const Invocation& call, const ResumeOptions& resuming);

} // namespace jostle
