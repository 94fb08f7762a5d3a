#pragma once

#include "document/live_job.h"
#include "document/run_list.h"
#include "results/run_plan.h"

#include <deque>

namespace jostle {

/// Computes rows of the Results page one after another, each on its own model. It goes on when other files
/// are opened, and a run that was stopped goes on from its journal.
class RunQueue : public LiveJob {
    Q_OBJECT

public:
    using Id = RunList::Id;

    RunQueue(Document& document, RunList& runs);

    /// Opens and checks the plan's models on a worker, and then adds its runs. Unless it `acceptsGuesses`, a
    /// guess about any model but the open one holds the runs back.
    void add(const RunPlan& plan, bool acceptsGuesses);
    void stopPlanning() { planner_.discard(); }
    /// A finished result stays in its row until the new one is finished too.
    void runAgain(const std::vector<Id>& ids);

    bool canResume() const;
    /// Goes on with the runs that were stopped or have never started.
    void restart() override;

    /// Returns "Waiting", "Running, 40%", "Failed" and the like.
    QString stateOf(Id id) const;
    /// Says why the run failed, or returns an empty text.
    QString failureOf(Id id) const { return failures_.contains(id) ? failures_.at(id) : QString(); }

    double done() const override;
    QString progressText() const override;
    /// Each row has its own.
    Warnings warnings() const override { return {}; }

Q_SIGNALS:
    /// The runs of a plan have been added, and this is the first of them.
    void planned(jostle::RunList::Id first);
    void refused(const QString& message);
    /// The runs were not added, because they would rest on these guesses.
    void heldBack(const QString& guesses);

private:
    struct Turn {
        Id id = 0;
        bool resumes = true;
    };

    void refresh() override {}
    void reopened(bool /*sameFiles*/) override {}
    void finished() override;

    void takeStoredRuns();
    void enqueue(Turn turn);
    void enqueueUnfinished();
    void startNext();
    void dropRemovedRuns();
    void see(Id id, const Experiment& run, bool isFinal);

    RunList& runs_;
    std::deque<Turn> turns_; ///< The first is the one that is running, or was stopped.
    size_t finishedTurns_ = 0;
    double doneOfTurn_ = 0;
    std::map<Id, QString> failures_;
    std::shared_ptr<StudyCache> studies_; ///< Only the worker uses what this points to.
    Worker planner_{Worker::Priority::Background};
};

} // namespace jostle
