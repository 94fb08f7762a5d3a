#include "cli/following.h"

#include "presenters/gallery_pictures.h"
#include "project/project_format.h"

namespace jostle {
namespace {

/// Shows the progress of one experiment, and keeps its finished part.
class Follower {
public:
    /// `scheduler` is null for an experiment that has no journal.
    Follower(const UnitScheduler* scheduler, const ProgressListener& listener)
        : scheduler_(scheduler), progress_(listener) {}

    void see(const Experiment& partial) {
        finishedPart_ = partial;
        if (scheduler_ != nullptr)
            watchJournal(partial.done());
        progress_.show(partial.done());
    }

    const std::optional<Experiment>& finishedPart() const { return finishedPart_; }

    /// A quick job loses nothing by having no journal.
    bool isLong() const { return watch_.seconds() > 5; }

private:
    void watchJournal(double done) {
        if (resumedUnits_ != scheduler_->resumedUnits()) {
            resumedUnits_ = scheduler_->resumedUnits();
            progress_.startFrom(done);
        }
        // A job that a cluster ends at its time limit never gets to print its warnings.
        if (isLong() && !scheduler_->warnings().empty() && !hasWarned_) {
            progress_.warn(printable(scheduler_->warnings().front().message));
            hasWarned_ = true;
        }
    }

    const UnitScheduler* scheduler_;
    Stopwatch watch_;
    ProgressLine progress_;
    std::optional<Experiment> finishedPart_;
    size_t resumedUnits_ = 0;
    bool hasWarned_ = false;
};

Checkpointing checkpointingOf(const ResumeOptions& resuming) {
    return {.enabled = true,
            .path = resuming.checkpoint,
            .resume = resuming.resume,
            .folder = resuming.journal.empty() ? "" : resuming.journal + ".checkpoints"};
}

} // namespace

Fields journalFields(ResumeOptions& options) {
    return underHeading(
        "Running",
        {field(options.resume, {.flag = "resume", .help = "Go on from the journal of the same run."}),
         field(options.journal, {.flag = "journal",
                                 .help = "Where to keep the finished work. Default: in the cache.",
                                 .placeholder = "FILE",
                                 .namesOutput = true})});
}

Experiment follow(const Experiment& experiment, const Study& study, Invocation& call,
                  const ResumeOptions& resuming, Report& report, RunContext::PictureMaker picture) {
    if (!experiment.isShared() && !call.leads())
        return experiment.withoutResult();
    std::optional<UnitScheduler> scheduler;
    if (experiment.isShared())
        scheduler.emplace(call.ranks, study.threads, identityOf(experiment),
                          Journalling{resuming.journal, resuming.resume});
    UnitScheduler* const sharing = scheduler ? &*scheduler : nullptr;

    Follower follower(sharing, call.onProgress);
    Observer<Experiment> observer;
    if (call.leads())
        observer = [&](const Experiment& partial) { follower.see(partial); };
    const RunContext context{.control = call.control.withScheduler(sharing),
                             .picture = picture,
                             .examplePicture = examplePicture,
                             .checkpointing = checkpointingOf(resuming)};

    Experiment result;
    try {
        result = experiment.computed(study, context, observer);
        if (scheduler)
            call.freshJournals.push_back(scheduler->finish());
    } catch (const Stopped&) {
        if (!follower.finishedPart())
            throw;
        result = *follower.finishedPart();
        report.interrupted = true;
        report.warnings.push_back(
            {"interrupted", fmt::format("Interrupted at {:.0f}%; this is the finished part. The same command "
                                        "with --resume goes on from here.",
                                        100 * result.done())});
    }

    if (scheduler) {
        report.resumedUnits += scheduler->resumedUnits();
        if (follower.isLong() || report.interrupted || resuming.resume)
            append(report.warnings, scheduler->warnings());
    }
    if (const auto* training = result.as<TrainingKind>())
        report.resumedUnits += training->result->resumedAfter;
    return result;
}

void noteResumption(Report& report, const Invocation& call, const ResumeOptions& resuming) {
    if (!resuming.resume)
        return;
    report.json["resumed_units"] = report.resumedUnits;
    // Training has said the same of its checkpoint already.
    const bool isSaid = std::ranges::count(report.warnings, "nothing-to-resume", &Warning::code) > 0;
    if (report.resumedUnits == 0 && !isSaid && !call.freshJournals.empty())
        report.warnings.push_back(
            {"nothing-to-resume", "There is no journal of this run, so it started from the beginning."});
}

} // namespace jostle
