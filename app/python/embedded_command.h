#pragma once

#include "cli/command.h"
#include "cli/program.h"

#include <atomic>
#include <mutex>

namespace jostle {

/// Returns, as JSON, the commands with their flags. Python makes its methods and keywords from this.
std::string describeCommands();

/// One command of `jostle-cli` that runs inside another program, and keeps its result in place of printing
/// it.
class EmbeddedCommand {
public:
    /// The words begin with the command's name.
    explicit EmbeddedCommand(const Words& words);

    /// Never throws. A command may end badly and still have a result.
    Ending run();
    // Any thread may call these two while it runs.
    void stop() { isStopping_ = true; }
    std::string progress() const;

    bool hasResult() const { return report_.has_value(); }
    const Report& report() const { return report_.value(); }
    const std::string& json() const { return json_; }
    /// Returns false if the result has no figure.
    bool saveFigure(const std::string& path) const;

private:
    Words words_;
    std::atomic<bool> isStopping_ = false;
    mutable std::mutex mutex_;
    std::string progress_;
    std::optional<Report> report_;
    std::string json_;
    FigureSettings figure_;
};

} // namespace jostle
