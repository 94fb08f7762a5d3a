#pragma once

#include "core/stopwatch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <functional>

namespace jostle {

using ProgressListener = std::function<void(const std::string& text)>;

/// One line that is rewritten on a terminal, and a line now and then in a log.
class ProgressLine {
public:
    /// A listener gets the lines in place of standard error.
    explicit ProgressLine(ProgressListener listener) : listener_(std::move(listener)) {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (shown_ && terminal_)
            std::fputs("\r\x1b[K", stderr);
    }

    void show(double done) {
        if (done > given_)
            show(fmt::format("{:.0f}% done, {:.0f} s left", 100 * done,
                             total_.seconds() * (1 - done) / (done - given_)));
    }

    /// That much came from a journal, and says nothing of the pace.
    void startFrom(double done) {
        given_ = done;
        total_.restart();
    }

    void warn(const std::string& message) const {
        write(fmt::format("{}warning: {}\n", terminal_ ? "\r\x1b[K" : "", message));
    }

    void show(const std::string& text) {
        if (listener_) {
            listener_(text);
            return;
        }
        if (sinceShown_.seconds() < (terminal_ ? 0.3 : 10))
            return;
        write(terminal_ ? "\r\x1b[K" + text : text + "\n");
        sinceShown_.restart();
        shown_ = true;
    }

private:
    /// Unlike fmt::print, this doesn't throw if the pipe has closed. The job is worth more than its progress.
    static void write(const std::string& text) { std::fputs(text.c_str(), stderr); }

    ProgressListener listener_;
    bool terminal_ = ::isatty(STDERR_FILENO) != 0;
    bool shown_ = false;
    double given_ = 0;
    Stopwatch total_;
    Stopwatch sinceShown_;
};

} // namespace jostle
