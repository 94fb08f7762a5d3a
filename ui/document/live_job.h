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

    Document& document_;

private:
    State state_ = State::Empty;
    QString failure_;
    bool watched_;
    Stopwatch running_;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
