#pragma once

#include "core/stopwatch.h"

#include <fmt/format.h>
#include <unistd.h>

namespace jostle {

/// One line that is rewritten on a terminal, and a line now and then in a log.
class ProgressLine {
public:
    ProgressLine() = default;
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
        if (sinceShown_.seconds() < (terminal_ ? 0.3 : 10))
            return;
        write(terminal_ ? "\r\x1b[K" + text : text + "\n");
        sinceShown_.restart();
        shown_ = true;
    }

private:
    /// Unlike fmt::print, this doesn't throw if the pipe has closed. The job is worth more than its progress.
    static void write(const std::string& text) { std::fputs(text.c_str(), stderr); }

    bool terminal_ = ::isatty(STDERR_FILENO) != 0;
    bool shown_ = false;
    double given_ = 0;
    Stopwatch total_;
    Stopwatch sinceShown_;
};

} // namespace jostle
