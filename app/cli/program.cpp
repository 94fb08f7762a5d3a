#include "cli/program.h"

#include "cli/commands.h"
#include "core/memory.h"
#include "io/files.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

namespace jostle {
namespace {

std::atomic<bool> interrupted = false;

std::vector<std::string> outputPathsOf(const Fields& fields, const Arguments& arguments) {
    std::vector<std::string> paths;
    for (const Field& field : fields)
        if (field.namesOutput && arguments.has(field.flag))
            paths.push_back(arguments.text(field.flag));
    return paths;
}

/// Finds out before a long run that its result would have nowhere to go.
void checkOutputs(const Command& command, const Invocation& call) {
    if (!call.output.plot.empty() && !command.hasFigure())
        refuse("{} has no figure, so it takes no --plot.", command.name);
    if (!call.output.plot.empty())
        checkFigurePath(call.output.plot);
    const std::string mask = call.arguments().text("mask");
    std::vector<std::filesystem::path> seen;
    for (const std::string& path : call.outputPaths) {
        auto whole = std::filesystem::absolute(path).lexically_normal();
        if (!whole.has_filename())
            whole = whole.parent_path();
        std::error_code ignored;
        if (!std::filesystem::is_directory(whole.parent_path(), ignored))
            refuse("Can't write {}: there is no folder {}.", path, whole.parent_path().string());
        if (::access(whole.parent_path().c_str(), W_OK) != 0 && !std::filesystem::exists(whole, ignored))
            refuse("Can't write {}: its folder is read-only.", path);
        if (!mask.empty() && isSameFile(path, mask))
            refuse("{} is the mask. Choose another name.", path);
        if (std::ranges::count(seen, whole) > 0)
            refuse("{} is named for two results. Give each its own file.", path);
        seen.push_back(whole);
    }
}

void writeOutputs(const Report& report, const OutputOptions& output, double seconds) {
    print(report, output, seconds);
    if (!output.csv.empty())
        writeFile(output.csv, toCsv(report.table));
    if (!output.plot.empty() && report.figure)
        withFonts([&] { saveFigure(*report.figure, output.plot); });
}

ExitStatus runLine(Command& command, const TypedLine& line, Ranks& ranks) {
    const Stopwatch watch;
    ranks.agree(std::string(jostleVersion()), "version");
    OutputOptions output;
    parseFields(fieldsOf(output), line.arguments, nullptr);
    command.readFlags(line.arguments);

    if (!command.isShared() && !ranks.leads())
        return Done;
    if (!command.isShared() && ranks.count() > 1)
        fmt::print(stderr, "Only rank 0 has work.\n");
    const Control control([] { return interrupted.load(); });
    Ranks alone;
    Invocation call{.line = line,
                    .output = output,
                    .control = control,
                    .ranks = command.isShared() ? ranks : alone,
                    .outputPaths =
                        outputPathsOf(joined({command.fields(), fieldsOf(output)}), line.arguments)};
    if (ranks.leads())
        checkOutputs(command, call);

    Report report = command.run(call);
    if (!ranks.leads())
        return Done;
    report.settings["ranks"] = call.ranks.count();
    if (ranks.count() > call.ranks.count())
        report.warnings.push_back({"ranks-unused", "This work isn't shared, so rank 0 did it alone."});
    writeOutputs(report, output, watch.seconds());
    if (!report.failure.empty())
        throw std::runtime_error(report.failure);
    if (report.interrupted || interrupted)
        return Interrupted;

    // The journals of a long job stay, so that --resume can write its results in another form at once.
    constexpr double quickSeconds = 60;
    if (watch.seconds() < quickSeconds)
        for (const std::string& journal : call.freshJournals)
            std::remove(journal.c_str());
    return Done;
}

ExitStatus runWords(const std::string& program, int count, const char* const* words, Ranks& ranks) {
    const Commands commands = allCommands();
    OutputOptions defaults;
    std::vector<Syntax> syntaxes;
    for (const auto& command : commands) {
        Syntax& syntax = syntaxes.emplace_back(command->syntax());
        syntax.fields = joined({syntax.fields, fieldsOf(defaults)});
    }
    const std::optional<TypedLine> line = readLine(program, syntaxes, count, words);
    if (!line)
        return Done;
    return runLine(**std::ranges::find(commands, line->command, &Command::name), *line, ranks);
}

} // namespace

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
    // A second Ctrl-C doesn't wait for the finished part.
    if (ranks.leads())
        std::signal(SIGINT, [](int) {
            if (interrupted.exchange(true))
                ::_exit(Interrupted);
        });
    try {
        return {runWords(name, count, arguments, ranks)};
    } catch (...) {
        return endingOf(std::current_exception());
    }
}

} // namespace jostle
