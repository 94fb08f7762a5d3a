#pragma once

#include "core/control.h"
#include "core/stopwatch.h"

namespace jostle {

/// Gets the result so far, some ten times a second and when the job is stopped. Calls come from any
/// worker, one at a time.
template <class Result>
using Observer = std::function<void(const Result&)>;

/// Keeps an observer from being called too often, or with a result that `isEmpty`.
template <class Result>
class Reporter {
public:
    Reporter(const Observer<Result>& observer, std::function<Result()> snapshot)
        : observer_(observer), snapshot_(std::move(snapshot)) {}

    void progress() {
        constexpr double interval = 0.1;
        if (sinceLast_.seconds() >= (reported_ ? interval : interval / 5))
            report();
    }

    /// Runs the job, and reports the finished part if it is stopped.
    template <class Work>
    void during(Work work) {
        try {
            work();
        } catch (const Stopped&) {
            report();
            throw;
        }
    }

private:
    void report() {
        if (!observer_)
            return;
        if (const Result result = snapshot_(); !result.isEmpty()) {
            observer_(result);
            reported_ = true;
        }
        sinceLast_.restart();
    }

    const Observer<Result>& observer_;
    std::function<Result()> snapshot_;
    Stopwatch sinceLast_;
    bool reported_ = false;
};

} // namespace jostle
