#pragma once

#include "document/live_job.h"
#include "document/training_setup.h"
#include "figures/training_plots.h"

namespace jostle {

/// A training run. Unlike other jobs it starts only when told to, and goes on when other files are opened.
class LiveTraining : public LiveJob {
    Q_OBJECT
public:
    LiveTraining(Document& document, TrainingSetup& setup);

    bool canBegin() const;
    /// Whether the setup's checkpoint holds anything that isn't on screen, or can go further.
    bool canResume() const;
    void begin(bool resume);
    void setPaused(bool paused);
    bool isPaused() const { return state() == State::Running && *paused_; }
    /// Goes on with the run that was stopped.
    void restart() override;
    std::vector<Part> parts() const override;

    /// The run's; null before the first.
    const std::shared_ptr<const TrainingJob>& job() const { return job_; }
    const TrainingRun& run() const { return run_; }
    bool hasTrained() const { return run_.stages.size() > 1; }
    /// That of the run, or of the next one if that is for another model.
    const TrainingJob* shownJob() const;
    /// Empty if `shownJob` has not run.
    const TrainingRun& shownRun() const;
    /// With the pinned runs that have a head of that name.
    Plot plot(size_t head, const std::string& value) const;

    void pin();
    void clearPins();
    bool hasPins() const { return !pins_.empty(); }
    bool canPin() const;

    /// Opens the weights of the last finished round in the document, with the test data.
    void handOver();

    double done() const override { return run_.done; }
    QString progressText() const override;
    Warnings warnings() const override;

Q_SIGNALS:
    void handOverFailed(const QString& message);

private:
    void refresh() override {}
    void forget(bool) override {}
    void reopened(bool sameFiles) override;
    void restore();
    Part partOfRun() const;
    void launch(std::shared_ptr<const TrainingJob> job, bool resume);

    TrainingSetup& setup_;
    std::shared_ptr<const TrainingJob> job_;
    TrainingRun run_;
    bool isPinned_ = false;
    std::optional<bool> waitingToResume_; ///< Start or Resume came while the setup was being checked.
    std::vector<Part> pins_;
    std::optional<Part> restoring_; ///< A stored run whose job is being made.
    std::shared_ptr<std::atomic<bool>> paused_ = std::make_shared<std::atomic<bool>>(false);
    Worker saver_{Worker::Priority::Foreground};
};

} // namespace jostle
