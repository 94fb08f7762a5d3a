#pragma once

#include "core/stopwatch.h"
#include "document/document.h"

namespace jostle {

/// Background work that keeps itself up with the document, and shows its results as they come.
class LiveJob : public QObject {
    Q_OBJECT

public:
    enum class State { Empty, Running, Done, Stopped, Failed };

    State state() const { return state_; }
    const QString& failure() const { return failure_; }
    /// From 0 to 1.
    virtual double done() const = 0;
    /// "ε curve: 12 of 200 images"
    virtual QString progressText() const = 0;
    virtual Warnings warnings() const = 0;
    /// None until there is enough to go on.
    std::optional<double> secondsLeft() const;
    /// Why there is nothing to show yet, if that is known.
    QString note() const;

    /// Of the work that is running or shown.
    double secondsTaken() const { return state_ == State::Running ? running_.seconds() : seconds_; }
    /// What an experiment file keeps of it.
    virtual std::vector<Part> parts() const { return {}; }

    void stop() { worker_.stop(); }
    virtual void restart() = 0;
    /// A job that nobody is looking at finishes, but doesn't start again.
    void setWatched(bool watched);

Q_SIGNALS:
    void changed();
    /// The work is done, stopped or failed.
    void ended();

protected:
    LiveJob(Document& document, bool watched);

    /// Compares what the document wants with what there is.
    virtual void refresh() = 0;
    /// Drops the results, since other files or settings are open.
    virtual void forget(bool sameFiles) = 0;
    /// Forgets, and drops the running job.
    virtual void reopened(bool sameFiles);
    virtual void finished() {}

    void start(Worker::Job job);
    /// Drops the running job, if there is one.
    void settle(State state);
    bool isWatched() const { return watched_; }

    /// The opened experiment's part of this kind. It stands in for what the view asked when the file was
    /// opened, so its result is shown even if it has other points, and until the view asks for something
    /// else.
    const Part* storedFor(const Question& wanted);
    /// With as much of its answer as there is; none if the question has failed.
    std::vector<Part> partOf(const Question& question, const Answer& answer) const;
    /// The stored part, if it is what would be shown.
    std::vector<Part> unstartedPart() const;

    Document& document_;

private:
    std::optional<Question> firstWanted_;
    const Part* standIn_ = nullptr;
    double seconds_ = 0;
    State state_ = State::Empty;
    QString failure_;
    bool watched_;
    Stopwatch running_;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
