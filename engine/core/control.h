#pragma once

#include <exception>
#include <functional>
#include <string>

namespace jostle {

class UnitScheduler;

/// Unwinds a job that was asked to stop. It is not a failure.
class Stopped : public std::exception {
public:
    const char* what() const noexcept override { return "Stopped."; }
};

/// How a front end steers a running job.
class Control {
public:
    using Listener = std::function<void(const std::string& activity, double done)>;

    Control() = default;

    /// `shouldStop` is called from any thread, and may block to let more urgent work go first.
    explicit Control(std::function<bool()> shouldStop, Listener listener = {})
        : shouldStop_(std::move(shouldStop)), listener_(std::move(listener)) {}

    /// Returns a copy that hands its units of work to `scheduler`. Without one they run on this process's
    /// threads.
    Control withScheduler(UnitScheduler* scheduler) const {
        Control control = *this;
        control.scheduler_ = scheduler;
        return control;
    }
    UnitScheduler* scheduler() const { return scheduler_; }

    /// Reports the progress of work that has no partial result to show, such as a download.
    void report(const std::string& activity, double done) const {
        if (listener_)
            listener_(activity, done);
    }

    /// Throws `Stopped` if the job has been asked to stop.
    void checkpoint() const {
        if (shouldStop_ && shouldStop_())
            throw Stopped();
    }

private:
    std::function<bool()> shouldStop_;
    Listener listener_;
    UnitScheduler* scheduler_ = nullptr;
};

} // namespace jostle
