#pragma once

#include "cli/commands.h"
#include "cli/progress_line.h"
#include "io/text.h"

#include <utility>

namespace jostle {

/// Runs an experiment on all ranks, with a journal and a line of progress. It keeps the finished part if it
/// is interrupted.
template <class Result>
Result follow(Report& report, const Invocation& call, const Question& question, const Fingerprint& hashes,
              const std::function<Result(const Control&, const Observer<Result>&)>& run) {
    UnitScheduler scheduler(call.job.ranks, call.study.threads,
                            identityOf(call.study.request, hashes, question),
                            {call.options.journal, call.options.resume});
    const Stopwatch watch;
    ProgressLine progress;
    Result result;
    size_t resumed = 0;
    // A quick job loses nothing by having no journal.
    const auto isLong = [&] { return watch.seconds() > 5; };
    bool warned = false;
    const Observer<Result> observer = [&](const Result& partial) {
        result = partial;
        if (std::exchange(resumed, scheduler.resumedUnits()) != scheduler.resumedUnits())
            progress.startFrom(partial.done);
        // A job that a scheduler ends never gets to its warnings.
        if (isLong() && !scheduler.warnings().empty() && !std::exchange(warned, true))
            progress.warn(printable(scheduler.warnings().front().message));
        progress.show(partial.done);
    };
    try {
        result = run(call.control.withScheduler(&scheduler), call.leads() ? observer : nullptr);
        call.job.freshJournals.push_back(scheduler.finish());
    } catch (const Stopped&) {
        if (result.isEmpty())
            throw;
        report.interrupted = true;
        report.warnings.push_back(
            {"interrupted", fmt::format("Interrupted at {:.0f}%; this is the finished part. The same command "
                                        "with --resume goes on from here.",
                                        100 * result.done)});
    }
    append(report.warnings, result.warnings);
    if (isLong() || report.interrupted || call.options.resume)
        append(report.warnings, scheduler.warnings());
    report.resumedUnits += scheduler.resumedUnits();
    return result;
}

/// One of the engine's experiments on the call's study.
template <class Result, class Request>
Result follow(Report& report, const Invocation& call, const Request& request,
              Result (*experiment)(const Study&, const Request&, const Control&, const Observer<Result>&)) {
    return follow<Result>(report, call, request, call.hashes(),
                          [&](const Control& control, const Observer<Result>& observer) {
                              return experiment(call.study, request, control, observer);
                          });
}

inline Json levelsJson(const std::vector<double>& levels) {
    Json list = Json::array();
    for (const double level : levels)
        list.push_back(levelJson(level));
    return list;
}

} // namespace jostle
