#include "cli/program.h"

#include "arguments.h"
#include "cli/commands.h"
#include "cli/progress_line.h"
#include "core/memory.h"
#include "experiments/hub_models.h"
#include "io/files.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

namespace jostle {
namespace {

std::atomic<bool> interrupted = false;

struct Command {
    Report (*run)(const Invocation&);
    bool wantsSet;
    bool hasFigure;
    bool isShared = false; ///< Among the ranks. The leader runs any other alone.
};

const Command& commandNamed(const std::string& name) {
    static const std::map<std::string, Command> commands = {
        {"inspect", {inspectCommand, true, false}},
        {"predict", {predictCommand, false, true}},
        {"evaluate", {evaluateCommand, true, true}},
        {"attack", {attackCommand, false, true}},
        {"curve", {curveCommand, true, true, true}},
        {"noise", {noiseCommand, true, true, true}},
        {"gallery", {galleryCommand, true, true, true}},
        {"layers", {layersCommand, true, true, true}},
        {"grid", {gridCommand, true, true, true}},
        {"landscape", {landscapeCommand, true, true, true}},
        {"tensor", {tensorCommand, true, true}},
        {"bench", {benchCommand, true, false}},
        {"train", {trainingCommand, true, true}},
        {"federate", {trainingCommand, true, true, true}},
        {"run", {nullptr, true, true, true}}};
    return commands.at(name);
}

/// Finds out before a long run that its result would have nowhere to go.
void checkOutputs(const Options& options, const Command& command) {
    if (!options.plot.empty() && !command.hasFigure)
        refuse("{} has no figure, so it takes no --plot.", options.command);
    if (!options.plot.empty())
        checkFigurePath(options.plot);
    std::vector<std::filesystem::path> seen;
    for (const std::string& path : {options.csv, options.plot, options.out, options.perturbation,
                                    options.save, options.checkpoint, options.journal, options.report}) {
        if (path.empty())
            continue;
        auto whole = std::filesystem::absolute(path).lexically_normal();
        if (!whole.has_filename())
            whole = whole.parent_path();
        std::error_code ignored;
        if (!std::filesystem::is_directory(whole.parent_path(), ignored))
            refuse("Can't write {}: there is no folder {}.", path, whole.parent_path().string());
        if (::access(whole.parent_path().c_str(), W_OK) != 0 && !std::filesystem::exists(whole, ignored))
            refuse("Can't write {}: its folder is read-only.", path);
        if (!options.mask.empty() && isSameFile(path, options.mask))
            refuse("{} is the mask. Choose another name.", path);
        if (std::ranges::count(seen, whole) > 0)
            refuse("{} is named for two results. Give each its own file.", path);
        seen.push_back(whole);
    }
}

Report runOnStudy(const Options& options, const Command& command, const Control& control, Job& job) {
    const Study study = openTogether(command.run == trainingCommand ? options.sourcesOfTraining().training
                                                                    : options.studyRequest(command.wantsSet),
                                     control, job.ranks);
    for (const std::string& path : {options.csv, options.plot, options.perturbation, options.journal})
        protectSources(study, path);
    return command.run({options, study, control, job});
}

ExitStatus run(const Options& options, Ranks& ranks) {
    const Stopwatch watch;
    const Command& command = commandNamed(options.command);
    ranks.agree(std::string(jostleVersion()), "version");
    const bool ofOneImage = command.run == curveCommand && !options.input.empty() && options.data.empty();
    const bool isShared = command.isShared && options.out.empty() && !ofOneImage;
    if (!options.out.empty() && (options.resume || !options.journal.empty()))
        refuse("A set that --out writes is not journalled, so it takes neither --resume nor --journal.");
    if (!isShared && !ranks.leads())
        return Done;
    if (!isShared && ranks.count() > 1)
        fmt::print(stderr, "Only rank 0 has work.\n");
    if (ranks.leads())
        checkOutputs(options, command);
    options.attackChoice();
    options.levels();
    const Control control([] { return interrupted.load(); });
    Ranks alone;
    Job job{isShared ? ranks : alone};
    Report report = command.run == nullptr ? runCommand(options, control, job)
                                           : runOnStudy(options, command, control, job);
    if (!ranks.leads())
        return Done;

    report.settings["ranks"] = job.ranks.count();
    if (options.resume)
        report.json["resumed_units"] = report.resumedUnits;
    if (options.resume && report.resumedUnits == 0 && command.run != trainingCommand &&
        !job.freshJournals.empty())
        report.warnings.push_back(
            {"nothing-to-resume", "There is no journal of this run, so it started from the beginning."});
    if (ranks.count() > job.ranks.count())
        report.warnings.push_back({"ranks-unused", "This work isn't shared, so rank 0 did it alone."});
    print(report, options, watch.seconds());
    if (!options.csv.empty())
        writeFile(options.csv, toCsv(report.table));
    if (!options.plot.empty() && report.figure)
        withFonts([&] { saveFigure(*report.figure, options.plot); });
    if (!report.failure.empty())
        throw std::runtime_error(report.failure);
    if (report.interrupted || interrupted)
        return Interrupted;
    // Those of a long job stay, so that --resume can write its results in another form at once.
    constexpr double quick = 60;
    for (const std::string& journal :
         watch.seconds() < quick ? job.freshJournals : std::vector<std::string>())
        std::remove(journal.c_str());
    return Done;
}

} // namespace

Study openTogether(StudyRequest request, const Control& control, Ranks& ranks, const Study* lender) {
    if (request.threads == 0 && ranks.count() > 1)
        request.threads = ranks.cores();
    if (isHubName(request.model)) {
        ProgressLine download;
        if (ranks.leads())
            fetchHubModel(request.model,
                          Control([&] { return control.checkpoint(), false; },
                                  [&](const std::string& activity, double) { download.show(activity); }));
        std::string fetched;
        ranks.broadcast(fetched);
    }
    return openStudy(request, control, lender);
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
    // A second Ctrl-C doesn't wait for the finished part.
    if (ranks.leads())
        std::signal(SIGINT, [](int) {
            if (interrupted.exchange(true))
                ::_exit(Interrupted);
        });
    try {
        const auto options = parseArguments(name, count, arguments);
        return {options ? run(*options, ranks) : Done};
    } catch (...) {
        return endingOf(std::current_exception());
    }
}

} // namespace jostle
