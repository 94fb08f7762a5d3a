#include "arguments.h"
#include "cli/commands.h"
#include "cli/progress_line.h"
#include "core/files.h"
#include "core/memory.h"
#include "experiments/saving.h"

#include <QGuiApplication>

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

namespace jostle {
namespace {

enum ExitStatus { Done = 0, Failed = 1, BadInput = 2, Interrupted = 130 };

std::atomic<bool> interrupted = false;

struct Command {
    Report (*run)(const Invocation&);
    bool wantsSet;
    bool hasFigure;
};

const Command& commandNamed(const std::string& name) {
    static const std::map<std::string, Command> commands = {
        {"inspect", {inspectCommand, true, false}},  {"predict", {predictCommand, false, true}},
        {"evaluate", {evaluateCommand, true, true}}, {"attack", {attackCommand, false, true}},
        {"curve", {curveCommand, true, true}},       {"noise", {noiseCommand, true, true}},
        {"gallery", {galleryCommand, true, true}},   {"layers", {layersCommand, true, true}},
        {"grid", {gridCommand, true, true}},         {"landscape", {landscapeCommand, true, true}},
        {"tensor", {tensorCommand, true, true}},     {"bench", {benchCommand, true, false}},
        {"train", {trainingCommand, true, true}},    {"federate", {trainingCommand, true, true}}};
    return commands.at(name);
}

/// Finds out before a long run that its result would have nowhere to go.
void checkOutputs(const Options& options, const Command& command) {
    if (!options.plot.empty() && !command.hasFigure)
        refuse("{} has no figure, so it takes no --plot.", options.command);
    if (!options.plot.empty())
        checkFigurePath(options.plot);
    std::vector<std::filesystem::path> seen;
    for (const std::string& path :
         {options.csv, options.plot, options.out, options.perturbation, options.save, options.checkpoint}) {
        if (path.empty())
            continue;
        auto whole = std::filesystem::absolute(path).lexically_normal();
        if (!whole.has_filename())
            whole = whole.parent_path();
        std::error_code ignored;
        if (!std::filesystem::is_directory(whole.parent_path(), ignored))
            refuse("Can't write {}: there is no folder {}.", path, whole.parent_path().string());
        if (!options.mask.empty() && isSameFile(path, options.mask))
            refuse("{} is the mask. Choose another name.", path);
        if (std::ranges::count(seen, whole) > 0)
            refuse("{} is named for two results. Give each its own file.", path);
        seen.push_back(whole);
    }
}

void writeFigure(const Figure& figure, const std::string& path) {
    // Qt's fonts need an application, but no display.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtCriticalMsg || type == QtFatalMsg)
            fmt::print(stderr, "jostle-cli: {}\n", message.toStdString());
    });
    int count = 1;
    char name[] = "jostle-cli";
    char* arguments[] = {name, nullptr};
    const QGuiApplication application(count, arguments);
    saveFigure(figure, path);
}

int run(const Options& options) {
    const Stopwatch watch;
    const Command& command = commandNamed(options.command);
    checkOutputs(options, command);
    options.attackChoice();
    options.levels();
    std::optional<ProgressLine> download(std::in_place);
    const Control control([] { return interrupted.load(); },
                          [&](const std::string& activity, double) {
                              if (download)
                                  download->show(activity);
                          });
    const Study study = openStudy(command.run == trainingCommand ? options.sourcesOfTraining().training
                                                                 : options.studyRequest(command.wantsSet),
                                  control);
    download.reset();
    for (const std::string& path : {options.csv, options.plot, options.perturbation})
        protectSources(study, path);

    const Report report = command.run({options, study, control});
    print(report, options, watch.seconds());
    if (!options.csv.empty())
        writeFile(options.csv, toCsv(report.table));
    if (!options.plot.empty() && report.figure)
        writeFigure(*report.figure, options.plot);
    if (!report.failure.empty())
        throw std::runtime_error(report.failure);
    return report.interrupted || interrupted ? Interrupted : Done;
}

int fail(ExitStatus status, const char* message) {
    std::fprintf(stderr, "jostle-cli: %s\n", message);
    return status;
}

} // namespace
} // namespace jostle

int main(int count, char** arguments) {
    using namespace jostle;
    keepFreedMemory();
    // A second Ctrl-C doesn't wait for the finished part.
    std::signal(SIGINT, [](int) {
        if (interrupted.exchange(true))
            ::_exit(Interrupted);
    });
    try {
        const auto options = parseArguments(FrontEnd::CommandLine, count, arguments);
        return options ? run(*options) : Done;
    } catch (const InputError& error) {
        return fail(BadInput, error.what());
    } catch (const Stopped&) {
        return fail(Interrupted, "Interrupted.");
    } catch (const std::bad_alloc&) {
        return fail(Failed, "There is not enough memory for this job.");
    } catch (const std::exception& error) {
        return fail(Failed, error.what());
    }
}
