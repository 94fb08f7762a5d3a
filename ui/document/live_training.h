#pragma once

#include "document/live_job.h"
#include "document/run_list.h"
#include "document/training_setup.h"
#include "presenters/training.h"
#include "results/run_plan.h"

namespace jostle {

/// A training run. Unlike other jobs it starts only when told to, and goes on when other files are opened.
class LiveTraining : public LiveJob {
    Q_OBJECT
public:
    LiveTraining(Document& document, TrainingSetup& setup, RunList& runs);

    bool canBegin() const;
    /// Whether the setup's checkpoint holds anything that isn't on screen, or can go further.
    bool canResume() const;
    void begin(bool resume);
    void setPaused(bool paused);
    bool isPaused() const { return state() == State::Running && *paused_; }
    /// Goes on with the run that was stopped.
    void restart() override;
    std::vector<Experiment> experiments() const override;

    /// Returns the run's job, which is null before the first run.
    const std::shared_ptr<const TrainingJob>& job() const { return job_; }
    const TrainingRun& run() const { return run_; }
    bool hasTrained() const { return run_.stages.size() > 1; }
    /// Returns the job of the run, or of the next one if that is for another model.
    const TrainingJob* shownJob() const;
    /// The run is empty if `shownJob` has not been started.
    const TrainingRun& shownRun() const;
    /// The plot has the pinned runs that have a head of that name.
    Plot plot(size_t head, const std::string& value) const;

    NamedChart chart() const;
    Table table() const;
    void pin();
    void unpin();
    bool hasPins() const;
    bool canPin() const;

    /// Opens the weights of the last finished round in the document, with the test data.
    void handOver();
    /// Saves the same weights, and then emits `comparisonPlanned`.
    void planComparison();
    /// Whether the document is opening the model of `handOver`.
    bool isHandingOver() const { return isHandingOver_; }

    double done() const override { return run_.done; }
    QString progressText() const override;
    Warnings warnings() const override;

Q_SIGNALS:
    void savingFailed(const QString& message);
    /// The plan measures the model before and after the run.
    void comparisonPlanned(const jostle::RunPlan& plan);

private:
    void refresh() override {}

    void reopened(bool sameFiles) override;
    void restore();
    Experiment experimentOfRun() const;
    std::string newModelPath();
    /// Writes the weights of the last finished round on a worker, and then calls `saved` on this thread.
    void saveThen(const std::string& path, const std::function<void()>& saved);
    void keepStoredRun(Experiment run, const std::string& name);
    void launch(std::shared_ptr<const TrainingJob> job, bool resume);

    TrainingSetup& setup_;
    RunList& runs_;
    std::shared_ptr<const TrainingJob> job_;
    TrainingRun run_;

    bool isHandingOver_ = false;
    std::optional<bool> waitingToResume_; ///< Start or Resume came while the setup was being checked.
    std::optional<Experiment> restoring_; ///< A stored run whose job is being made.
    std::shared_ptr<std::atomic<bool>> paused_ = std::make_shared<std::atomic<bool>>(false);
    Worker saver_{Worker::Priority::Foreground};
};

} // namespace jostle
