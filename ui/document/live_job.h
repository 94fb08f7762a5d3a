#pragma once

#include "core/stopwatch.h"
#include "document/document.h"

#include <cmath>

namespace jostle {

/// Background work that keeps itself up with the document, and that the status bar reports on.
class LiveJob : public QObject {
    Q_OBJECT

public:
    /// A job that is `Sampled` has had its share of time, and waits to be asked for the rest.
    enum class State { Empty, Running, Sampled, Done, Stopped, Failed };

    State state() const { return state_; }
    const QString& failure() const { return failure_; }

    /// Returns the share of the work that is done.
    virtual double done() const = 0;
    /// Returns a text such as "ε curve: 12 of 200 images".
    virtual QString progressText() const = 0;
    virtual Warnings warnings() const = 0;
    /// Returns nothing until there is enough to go on.
    std::optional<double> secondsLeft() const;
    /// Says why there is nothing to show yet, if that is known.
    QString note() const;
    /// Returns the time that went into the work that is running or shown.
    double secondsTaken() const {
        return seconds_ + (state_ == State::Running && !held_ ? running_.seconds() : 0);
    }

    /// Makes work that would take much longer pause after about this time, with the samples that it has done.
    void setSampleSeconds(double seconds) { sampleSeconds_ = seconds; }
    /// Whether the running work is expected to pause before its end.
    bool willPause() const;
    /// Goes on from the pause to the end.
    void measureTheRest();
    /// Returns what an experiment file keeps of the job.
    virtual std::vector<Experiment> experiments() const { return {}; }

    void stop() { worker_.stop(); }
    virtual void restart() = 0;
    /// A job that is held leaves the cores to others, and its clock stands still.
    void setHeld(bool held);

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
    /// Other files are open, or the same ones with other settings.
    virtual void reopened(bool sameFiles) = 0;
    /// The work has come to its end without being stopped.
    virtual void finished() {}

    /// A job that `goesOn` from the last one adds to its time.
    void start(Worker::Job job, bool goesOn = false);
    /// Drops the running job, if there is one.
    void settle(State state);
    /// Call this with each new partial result. It `isEven` if all its numbers are of the same samples.
    void pauseIfSampled(bool isEven);
    bool isWatched() const { return watched_; }

    Document& document_;

private:
    void end(Worker::Outcome outcome, const QString& message);

    double seconds_ = 0; ///< This doesn't count the time since `running_` was last restarted.
    double sampleSeconds_ = INFINITY;
    bool wantsAll_ = false;
    bool held_ = false;
    State state_ = State::Empty;
    QString failure_;
    bool watched_;
    Stopwatch running_;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
