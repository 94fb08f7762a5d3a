#pragma once

#include "arguments.h"
#include "cli/progress_line.h"
#include "cli/report.h"
#include "options.h"
#include "work/ranks.h"

#include <exception>

namespace jostle {

/// What the program that runs a command lends to it.
struct Host {
    Control control;
    /// Gives the result to the user. `seconds` is how long it took.
    std::function<void(const Report& report, const OutputOptions& output, double seconds)> present;
    ProgressListener onProgress;
};

/// What a command runs with.
struct Invocation {
    const TypedLine& line;
    const OutputOptions& output;
    const Control& control;
    const ProgressListener& onProgress;
    Ranks& ranks;
    /// These files are to be written, and have been checked for being writable.
    std::vector<std::string> outputPaths;
    /// These journals are new in the cache, and are of no use if the job turns out to be quick.
    std::vector<std::string> freshJournals;
    /// These outputs have failed. They are reported after the result, and after all the others were tried.
    std::vector<std::exception_ptr> failedOutputs;

    const Arguments& arguments() const { return line.arguments; }
    bool leads() const { return ranks.leads(); }
};

/// One command of `jostle-cli`. It holds the values of its own flags.
class Command {
public:
    Command(std::string_view name, std::string_view help) : name(name), help(help) {}
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    virtual ~Command() = default;

    virtual Fields fields() = 0;
    virtual Syntax syntax() { return {name, help, fields()}; }
    /// Takes the flags, and refuses those that are wrong whatever the model is.
    virtual void readFlags(const Arguments& arguments) { parseFields(fields(), arguments, nullptr); }

    virtual bool hasFigure() const { return true; }
    /// Whether the ranks share its work. The leader runs any other command alone.
    virtual bool isShared() const { return false; }
    virtual Report run(Invocation& call) = 0;

    const std::string name;
    const std::string help;
};

/// A command that works on one model and its data.
class StudyCommand : public Command {
public:
    using Command::Command;

    Fields fields() final { return joined({ownFields(), fieldsOf(options_)}); }
    void readFlags(const Arguments& arguments) override;
    Report run(Invocation& call) override;

protected:
    virtual Fields ownFields() { return {}; }
    /// Takes the command's own flags. This is done again once the study is open, for those that name a class
    /// or a mask.
    virtual void readOwnFlags(const Arguments& arguments, const Study* study) {
        parseFields(ownFields(), arguments, study);
    }
    virtual StudyRequest studyRequest(const Arguments& /*arguments*/) { return options_.request(true); }
    virtual Report runOn(const Study& study, Invocation& call) = 0;

    /// Begins a report with the study's settings and warnings.
    Report startReport(const Study& study, const Invocation& call) const;

    StudyOptions options_;

private:
    Warnings unusedSettings_;
};

/// Warns of each value of --set whose group is not the name of one of the `flags` in use.
Warnings unusedAssignments(const std::string& command, const Words& assignments, const Words& flags);

/// Opens the study on every rank, and refuses to write over its files. The leader downloads a model first, so
/// that the others find it in the cache.
Study openTogether(StudyRequest request, const Invocation& call, const Study* lender = nullptr);

} // namespace jostle
