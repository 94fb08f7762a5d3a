#include "cli/program.h"

#include "cli/commands.h"
#include "cli/outputs.h"
#include "core/memory.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <utility>

namespace jostle {
namespace {

std::atomic<bool> interrupted = false;

bool wasAskedToStop(const Control& control) {
    try {
        control.checkpoint();
        return false;
    } catch (const Stopped&) {
        return true;
    }
}

ExitStatus runLine(Command& command, TypedLine line, Ranks& ranks, const Host& host) {
    const Stopwatch watch;
    ranks.agree(std::string(jostleVersion()), "version");
    OutputOptions output;
    parseFields(fieldsOf(output), line.arguments, nullptr);
    removeFigureSettings(line.arguments, command);
    command.readFlags(line.arguments);

    if (!command.isShared() && !ranks.leads())
        return Done;
    if (!command.isShared() && ranks.count() > 1)
        std::fputs("Only rank 0 has work.\n", stderr);
    Ranks alone;
    const Fields fields = joined({command.fields(), fieldsOf(output)});
    Invocation call{.line = line,
                    .output = output,
                    .control = host.control,
                    .onProgress = host.onProgress,
                    .ranks = command.isShared() ? ranks : alone,
                    .outputPaths = outputPathsOf(fields, line.arguments)};
    if (ranks.leads())
        checkOutputs(command, fields, call);

    Report report = command.run(call);
    if (!ranks.leads())
        return Done;
    report.settings["ranks"] = call.ranks.count();
    if (ranks.count() > call.ranks.count())
        report.warnings.push_back({"ranks-unused", "This work isn't shared, so rank 0 did it alone."});
    append(report.warnings, line.warnings);
    const bool isPartial = report.interrupted;
    const bool failsCheck = report.failsCheck;
    deliver(std::move(report), call, host, watch.seconds());
    if (isPartial || wasAskedToStop(host.control))
        return Interrupted;

    // The journals of a long job stay, so that --resume can write its results in another form at once.
    constexpr double quickSeconds = 60;
    if (watch.seconds() < quickSeconds)
        for (const std::string& journal : call.freshJournals)
            std::remove(journal.c_str());
    return failsCheck ? CheckFailed : Done;
}

} // namespace

ExitStatus runWords(const std::vector<std::string>& words, Ranks& ranks, const Host& host) {
    const Commands commands = allCommands();
    OutputOptions defaults;
    std::vector<Syntax> syntaxes;
    for (const auto& command : commands) {
        Syntax& syntax = syntaxes.emplace_back(command->syntax());
        syntax.fields = joined({syntax.fields, fieldsOf(defaults)});
    }
    const std::optional<TypedLine> line = readLine(syntaxes, words);
    if (!line)
        return Done;
    return runLine(**std::ranges::find(commands, line->command, &Command::name), *line, ranks, host);
}

Ending endingOf(const std::exception_ptr& failure) {
    try {
        std::rethrow_exception(failure);
    } catch (const InputError& error) {
        return {BadInput, printable(error.what())};
    } catch (const Stopped&) {
        return {Interrupted, "Interrupted."};
    } catch (const std::bad_alloc&) {
        return {Failed, "There is not enough memory for this job."};
    } catch (const std::exception& error) {
        return {Failed, printable(error.what())};
    }
}

Ending runProgram(const std::string& name, int count, const char* const* arguments, Ranks& ranks) {
    keepFreedMemory();
    // A file past the user's size limit is then a write that fails, like any other.
    std::signal(SIGXFSZ, SIG_IGN);
    // So is a pipe that has closed, as after "| head", which must not cost the files that are still to come.
    std::signal(SIGPIPE, SIG_IGN);
    // A second Ctrl-C doesn't wait for the finished part.
    if (ranks.leads())
        std::signal(SIGINT, [](int) {
            if (interrupted.exchange(true))
                ::_exit(Interrupted);
        });
    try {
        const Host terminal{.control = Control([] { return interrupted.load(); }), .present = printOrWarn};
        return {runWords(wordsOf(name, count, arguments), ranks, terminal)};
    } catch (...) {
        return endingOf(std::current_exception());
    }
}

} // namespace jostle
