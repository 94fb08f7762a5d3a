#pragma once

#include "cli/progress_line.h"
#include "cli/report.h"

namespace jostle {

/// Runs an experiment with a line of progress, and keeps its finished part if it is interrupted.
template <class Result>
Result follow(Report& report, const std::function<Result(const Observer<Result>&)>& run) {
    ProgressLine progress;
    Result result;
    try {
        result = run([&](const Result& partial) {
            result = partial;
            progress.show(partial.done);
        });
    } catch (const Stopped&) {
        if (result.isEmpty())
            throw;
        report.interrupted = true;
        result.warnings.push_back(
            {"interrupted",
             fmt::format("Interrupted at {:.0f}%; this is the finished part.", 100 * result.done)});
    }
    append(report.warnings, result.warnings);
    return result;
}

inline Json levelsJson(const std::vector<double>& levels) {
    Json list = Json::array();
    for (const double level : levels)
        list.push_back(levelJson(level));
    return list;
}

} // namespace jostle
