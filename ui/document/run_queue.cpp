#include "document/run_queue.h"

#include "document/confirmed_choices.h"
#include "formats/state_dict.h"
#include "jobs/mailbox.h"
#include "presenters/kept_runs.h"
#include "project/project_format.h"
#include "study/assumptions.h"
#include "study/hub_models.h"

#include <algorithm>
#include <cstdio>

namespace jostle {
namespace {

/// A curve that was pinned unfinished is meant to stay so.
bool hasWorkLeft(const Experiment& run) {
    return !run.hasResult() || (run.done() < 1 && !run.listing.value().look.isPinned);
}

Study openForQueue(const StudyRequest& request, const Control& control) {
    if (isHubName(request.model))
        fetchHubModel(request.model, control);
    return openStudy(request, control);
}

/// Returns the request as the window would open it: weights alone go into the open model, and a model with
/// nothing stated about it is read as the user has confirmed it before.
StudyRequest asInTheWindow(const StudyRequest& request, const StudyRequest& open, StudyCache& studies,
                           const Control& control) {
    try {
        const std::shared_ptr<const Study> study = studies.open(request, control);
        const bool isUnstated = request == onSameSamples(request, {.model = request.model});
        return isUnstated && isRemembered(*study) ? withRememberedChoices(*study) : request;
    } catch (const WeightsOnly&) {
        StudyRequest filled = onSameSamples(request, open);
        filled.weights = request.model;
        filled.weightsKey.clear();
        if (!request.preprocess.empty())
            choosePreset(filled, request.preprocess);
        return filled;
    } catch (const InputError& error) {
        refuse("{}: {}", modelTitle(request), error.what());
    }
}

/// The user has seen what was guessed about the open model, but not about the others. A wrong guess about one
/// of them can reverse a comparison.
QString guessesBeside(const StudyRequest& open, const std::vector<Experiment>& runs) {
    QStringList lines;
    for (const Experiment& run : runs)
        if (const std::string guesses = listGuesses(run.assumptions);
            !guesses.empty() && modelTitle(run.study) != modelTitle(open))
            lines << qt(fmt::format("For {}, Jostle has to guess – {}.", modelTitle(run.study), guesses));
    lines.removeDuplicates();
    return lines.join(' ');
}

/// Computes the run as its own command would, with the same journal.
Experiment computeKept(Experiment run, StudyCache& studies, bool resumes, const Control& control,
                       const Observer<Experiment>& observer) {
    const std::shared_ptr<const Study> study = studies.open(run.study, control);
    run.studySerial = 0;
    run.assumptions = study->assumptions;
    const std::string modelName = run.listing.value().modelName;
    run.listing = listingOf(*study);
    run.listing->modelName = modelName;
    run.prepare(*study, control);

    Ranks alone;
    std::optional<UnitScheduler> scheduler;
    if (run.isShared())
        scheduler.emplace(alone, study->threads, identityOf(run), Journalling{.resume = resumes});
    const RunContext context{.control = control.withScheduler(scheduler ? &*scheduler : nullptr),
                             .checkpointing = {.enabled = true, .resume = resumes}};
    Experiment result = run.computed(*study, context, observer);
    // The row now has all that the journal has.
    if (const std::string journal = scheduler ? scheduler->finish() : ""; !journal.empty())
        std::remove(journal.c_str());
    return result;
}

} // namespace

RunQueue::RunQueue(Document& document, RunList& runs) : LiveJob(document, true), runs_(runs) {
    connect(&runs, &RunList::replaced, this, &RunQueue::takeStoredRuns);
    connect(&runs, &RunList::changed, this, &RunQueue::dropRemovedRuns);
    // A failure that is not the input's, such as a lack of memory, halts the queue at its run.
    connect(this, &LiveJob::ended, this, [this] {
        if (state() == State::Failed)
            failures_[turns_.front().id] = failure();
    });
    connect(&planner_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT refused(message);
        Q_EMIT changed();
    });
}

void RunQueue::takeStoredRuns() {
    planner_.discard();
    turns_.clear();
    failures_.clear();
    finishedTurns_ = 0;
    doneOfTurn_ = 0;
    enqueueUnfinished();
    settle(turns_.empty() ? State::Empty : State::Stopped);
}

void RunQueue::add(const RunPlan& plan, bool acceptsGuesses) {
    std::vector<Experiment> kept;
    std::ranges::transform(runs_.all(), std::back_inserter(kept), &Experiment::withoutResult);
    const auto job = [this, plan, acceptsGuesses, kept,
                      open = document_.study()->request](const JobContext& context) {
        StudyCache studies(openForQueue);
        RunPlan confirmed = plan;
        for (NamedModel& model : confirmed.models)
            model.study = asInTheWindow(model.study, open, studies, context.control);
        const std::vector<Experiment> runs = plannedRuns(confirmed, studies, kept, context.control);
        if (const QString guesses = guessesBeside(open, runs); !acceptsGuesses && !guesses.isEmpty()) {
            context.deliver([this, guesses] { Q_EMIT heldBack(guesses); });
            return;
        }
        context.deliver([this, runs] {
            const size_t firstRow = runs_.all().size();
            for (const Experiment& run : runs)
                enqueue({runs_.add(run), false});
            if (state() != State::Running)
                startNext();
            Q_EMIT planned(runs_.idAt(firstRow));
        });
    };
    planner_.submit(job);
    Q_EMIT changed();
}

void RunQueue::enqueue(Turn turn) {
    failures_.erase(turn.id);
    if (std::ranges::count(turns_, turn.id, &Turn::id) == 0)
        turns_.push_back(turn);
}

void RunQueue::runAgain(const std::vector<Id>& ids) {
    // A queue that was stopped stays so. Resume finds its runs again by their rows.
    if (state() != State::Running)
        turns_.clear();
    for (const Id id : ids)
        enqueue({id, false});
    if (state() != State::Running)
        startNext();
    Q_EMIT changed();
}

bool RunQueue::canResume() const {
    return state() != State::Running && (!turns_.empty() || std::ranges::any_of(runs_.all(), hasWorkLeft));
}

void RunQueue::enqueueUnfinished() {
    for (size_t row = 0; row < runs_.all().size(); ++row)
        if (hasWorkLeft(runs_.all()[row]))
            enqueue({runs_.idAt(row)});
}

void RunQueue::restart() {
    enqueueUnfinished();
    startNext();
}

void RunQueue::dropRemovedRuns() {
    const auto isRemoved = [this](const Turn& turn) { return runs_.find(turn.id) == nullptr; };
    const bool losesItsRun = !turns_.empty() && isRemoved(turns_.front());
    std::erase_if(turns_, isRemoved);
    if (losesItsRun && (state() == State::Running || turns_.empty()))
        startNext();
}

void RunQueue::finished() {
    turns_.pop_front();
    ++finishedTurns_;
    startNext();
}

void RunQueue::startNext() {
    doneOfTurn_ = 0;
    if (turns_.empty()) {
        finishedTurns_ = 0;
        studies_.reset();
        settle(State::Done);
        return;
    }
    // The files may have changed while the queue stood still.
    if (!studies_ || state() == State::Stopped) {
        studies_ = std::make_shared<StudyCache>(openForQueue);
        finishedTurns_ = 0;
    }
    const Turn turn = turns_.front();
    turns_.front().resumes = true;
    const auto job = [this, turn, run = runs_.at(turn.id).withoutResult(),
                      studies = studies_](const JobContext& context) {
        Mailbox<Experiment> mailbox(
            context, [this, turn](const Experiment& partial) { see(turn.id, partial, false); });
        try {
            const Experiment result =
                computeKept(run, *studies, turn.resumes, context.control,
                            [&](const Experiment& partial) { mailbox.post(partial.lightened()); });
            context.deliver([this, turn, light = result.lightened()] { see(turn.id, light, true); });
        } catch (const InputError& error) {
            // One model that can't be read is no reason to keep the others waiting.
            context.deliver([this, turn, message = qt(error.what())] { failures_[turn.id] = message; });
        }
    };
    // The queue's clock runs through all of its turns.
    start(job, finishedTurns_ > 0);
}

void RunQueue::see(Id id, const Experiment& run, bool isFinal) {
    doneOfTurn_ = run.done();
    const Experiment* earlier = runs_.find(id);
    if (earlier == nullptr)
        return;
    const bool wasFinished = earlier->done() >= 1;
    if (isFinal && wasFinished && !changesSince(earlier->hashes, run.hashes, run.study).empty()) {
        // The result of the files as they were can't be made again, so it keeps a row.
        Experiment outdated = *earlier;
        outdated.pin += ", before the files changed";
        outdated.isStale = true;
        outdated.listing.value().look.line += 1;
        runs_.add(outdated);
    }
    if (isFinal || !wasFinished)
        runs_.update(id, run, isFinal);
    Q_EMIT changed();
}

QString RunQueue::stateOf(Id id) const {
    if (failures_.contains(id))
        return "Failed";
    const bool isQueued = state() == State::Running && std::ranges::count(turns_, id, &Turn::id) > 0;
    if (!isQueued) {
        const Experiment& run = runs_.at(id);
        return run.hasResult() ? describeState(run) : "Not run";
    }
    return turns_.front().id == id ? QString("Running, %1%").arg(static_cast<int>(100 * doneOfTurn_))
                                   : "Waiting";
}

double RunQueue::done() const {
    if (turns_.empty())
        return 1;
    return (static_cast<double>(finishedTurns_) + doneOfTurn_) /
           static_cast<double>(finishedTurns_ + turns_.size());
}

QString RunQueue::progressText() const {
    return QString("Queue: run %1 of %2").arg(finishedTurns_ + 1).arg(finishedTurns_ + turns_.size());
}

} // namespace jostle
