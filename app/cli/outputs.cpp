#include "cli/outputs.h"

#include "cli/program.h"
#include "core/error.h"
#include "exports/saved_set.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <stdexcept>
#include <utility>

namespace jostle {
namespace {

/// Returns one spelling for all the paths that lead to a file, whether or not it exists yet.
std::filesystem::path wholePath(const std::string& path) {
    std::error_code error;
    std::filesystem::path whole = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    if (error)
        whole = std::filesystem::absolute(path).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

void checkTarget(const Field& field, const std::string& path) {
    std::error_code ignored;
    const std::filesystem::path folder = wholePath(path).parent_path();
    if (!std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(folder, ignored))
        refuse("Can't write {}: there is no folder {}.", path, folder.string());
    // A journal is appended to and never replaced, and opening it comes before the work.
    if (field.flag == "journal" && std::filesystem::is_regular_file(path, ignored))
        return;
    if (field.placeholder == "FOLDER")
        checkSetFolder(path);
    else
        requireWritable(path);
}

void printOrWarn(const Report& report, const OutputOptions& output, double seconds) {
    try {
        print(report, output, seconds);
    } catch (const std::runtime_error&) {
        // Whoever read the first lines and then closed the pipe must still hear of the doubts about them.
        for (const Warning& warning : report.warnings)
            std::fprintf(stderr, "warning: %s\n", printable(warning.message).c_str());
        throw std::runtime_error("Can't write to standard output.");
    }
}

} // namespace

std::vector<std::string> outputPathsOf(const Fields& fields, const Arguments& arguments) {
    std::vector<std::string> paths;
    for (const Field& field : fields)
        if (field.namesOutput && arguments.has(field.flag))
            paths.push_back(arguments.text(field.flag));
    return paths;
}

void checkOutputs(const Command& command, const Fields& fields, const Invocation& call) {
    if (!call.output.plot.empty() && !command.hasFigure())
        refuse("{} has no figure, so it takes no --plot.", command.name);
    if (!call.output.plot.empty())
        checkFigurePath(call.output.plot);
    const std::string mask = call.arguments().text("mask");
    std::vector<std::filesystem::path> seen;
    for (const Field& field : fields) {
        if (!field.namesOutput || !call.arguments().has(field.flag))
            continue;
        const std::string path = call.arguments().text(field.flag);
        checkTarget(field, path);
        if (!mask.empty() && isSameFile(path, mask))
            refuse("{} is the mask. Choose another name.", path);
        // A device or a pipe takes one result after another.
        if (std::error_code ignored; std::filesystem::is_other(path, ignored))
            continue;
        if (std::ranges::count(seen, wholePath(path)) > 0)
            refuse("{} is named for two results. Give each its own file.", path);
        seen.push_back(wholePath(path));
    }
}

bool tryOutput(Invocation& call, const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Stopped&) {
        throw;
    } catch (const std::exception&) {
        call.failedOutputs.push_back(std::current_exception());
        return false;
    }
}

void deliver(Report report, Invocation& call, double seconds) {
    const OutputOptions& output = call.output;
    if (!output.plot.empty() && !report.figure)
        report.warnings.push_back(
            {"nothing-saved", fmt::format("The result has no figure, so {} was not written.", output.plot)});
    tryOutput(call, [&] { printOrWarn(report, output, seconds); });
    if (!output.csv.empty())
        tryOutput(call, [&] { writeFile(output.csv, toCsv(report.table)); });
    if (!output.plot.empty() && report.figure)
        tryOutput(call, [&] { withFonts([&] { saveFigure(*report.figure, output.plot); }); });

    std::vector<std::string> messages;
    if (!report.failure.empty())
        messages.push_back(report.failure);
    bool isBadInput = report.failure.empty();
    for (const std::exception_ptr& failure : call.failedOutputs) {
        const Ending ending = endingOf(failure);
        messages.push_back(ending.message);
        isBadInput = isBadInput && ending.status == BadInput;
    }
    if (messages.empty())
        return;
    if (isBadInput)
        throw InputError(join(messages, " "));
    throw std::runtime_error(join(messages, " "));
}

} // namespace jostle
