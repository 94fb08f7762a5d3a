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
        if (done > 0)
            show(
                fmt::format("{:.0f}% done, {:.0f} s left", 100 * done, total_.seconds() * (1 - done) / done));
    }

    void show(const std::string& text) {
        if (sinceShown_.seconds() < (terminal_ ? 0.3 : 10))
            return;
        fmt::print(stderr, "{}", terminal_ ? "\r\x1b[K" + text : text + "\n");
        sinceShown_.restart();
        shown_ = true;
    }

private:
    bool terminal_ = ::isatty(STDERR_FILENO) != 0;
    bool shown_ = false;
    Stopwatch total_;
    Stopwatch sinceShown_;
};

} // namespace jostle
