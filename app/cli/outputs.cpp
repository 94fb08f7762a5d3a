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

/// Each chart gets its stored settings, except where the line has its own.
std::vector<std::pair<Chart, FigureSettings>> chartsToDraw(const Report& report,
                                                           const FigureSettings& typed) {
    std::vector<std::pair<Chart, FigureSettings>> charts = report.partFigures;
    if (report.figure)
        charts.emplace_back(*report.figure, FigureSettings());
    for (auto& [chart, settings] : charts)
        settings = settings.overriddenBy(typed);
    return charts;
}

Warnings figureWarnings(const Report& report, const OutputOptions& output) {
    if (output.plot.empty()) {
        if (output.figure.values().empty())
            return {};
        return {{"unused-setting", "There is no --plot, so the figure's settings are not used."}};
    }
    const auto charts = chartsToDraw(report, {});
    if (charts.empty())
        return {
            {"nothing-saved", fmt::format("The result has no figure, so {} was not written.", output.plot)}};
    // A setting is unused only if none of the charts follows it.
    Warnings warnings = unusedSettings(charts.front().first, output.figure);
    for (const auto& [chart, stored] : charts) {
        const Warnings own = unusedSettings(chart, output.figure);
        std::erase_if(warnings,
                      [&](const Warning& warning) { return std::ranges::count(own, warning) == 0; });
    }
    for (const auto& [chart, stored] : charts) {
        if (!stored.text("font") || output.figure.text("font"))
            continue;
        // A file may come from a machine with other fonts, which is no reason to lose its figure.
        try {
            withFonts(std::bind_front(checkFont, stored));
        } catch (const InputError& error) {
            append(warnings, {{"font-missing", error.what()}});
        }
    }
    return warnings;
}

void checkFigure(const OutputOptions& output) {
    checkFigurePath(output.plot);
    if (output.figure.values().empty())
        return;
    withFonts([&] {
        checkFont(output.figure);
        if (fileExtension(output.plot) == ".png")
            pixelsOf(figureOf(Plot(), output.figure));
    });
}

} // namespace

std::vector<std::string> outputPathsOf(const Fields& fields, const Arguments& arguments) {
    std::vector<std::string> paths;
    for (const Field& field : fields)
        if (field.namesOutput && arguments.has(field.flag))
            paths.push_back(arguments.text(field.flag));
    return paths;
}

void removeFigureSettings(Arguments& arguments, Command& command) {
    Words words = arguments.words("set");
    std::erase_if(words, isFigureAssignment);
    if (!words.empty() && std::ranges::count(command.fields(), "set", &Field::flag) == 0)
        refuse("{} takes only --set figure.NAME=VALUE, not \"{}\".", command.name, words.front());
    arguments.set("set", words);
}

void checkOutputs(const Command& command, const Fields& fields, const Invocation& call) {
    if (!call.output.plot.empty() && !command.hasFigure())
        refuse("{} has no figure, so it takes no --plot.", command.name);
    if (!call.output.plot.empty())
        checkFigure(call.output);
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

void writeFigure(const Report& report, const OutputOptions& output) {
    std::vector<Figure> figures;
    for (const auto& [chart, settings] : chartsToDraw(report, output.figure))
        figures.push_back(figureOf(chart, settings));
    if (figures.empty())
        return;
    Figure figure = figures.size() == 1 ? figures.front() : stacked(figures);
    // A height on the line is that of the whole, which the parts share.
    if (const std::optional<double> height = output.figure.number("height"))
        figure.size.setHeight(*height * Paper::unitsPerInch / figure.paper.scale);
    if (report.guesses)
        figure.ownGuesses = qt(*report.guesses);
    saveFigure(withGuesses(figure, report.assumptions), output.plot);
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

void deliver(Report report, Invocation& call, const Host& host, double seconds) {
    const OutputOptions& output = call.output;
    append(report.warnings, figureWarnings(report, output));
    tryOutput(call, [&] { host.present(report, output, seconds); });
    if (!output.csv.empty())
        tryOutput(call, [&] { writeFile(output.csv, toCsv(report.table)); });
    if (!output.plot.empty())
        tryOutput(call, [&] { withFonts([&] { writeFigure(report, output); }); });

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
