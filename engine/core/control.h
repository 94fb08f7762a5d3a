#pragma once

#include <exception>
#include <functional>

namespace jostle {

/// Unwinds a job that was asked to stop. It is not a failure.
class Stopped : public std::exception {
public:
    const char* what() const noexcept override { return "Stopped."; }
};

/// How a front end steers a running job.
class Control {
public:
    Control() = default;

    /// `shouldStop` is called from any thread, and may block to let more urgent work go first.
    explicit Control(std::function<bool()> shouldStop) : shouldStop_(std::move(shouldStop)) {}

    void checkpoint() const {
        if (shouldStop_ && shouldStop_())
            throw Stopped();
    }

private:
    std::function<bool()> shouldStop_;
};

} // namespace jostle
