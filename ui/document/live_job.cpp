#include "document/live_job.h"

namespace jostle {

LiveJob::LiveJob(Document& document, bool watched) : document_(document), watched_(watched) {
    connect(&document, &Document::opened, this, &LiveJob::reopened);
    connect(&document, &Document::viewChanged, this, [this] { setWatched(watched_); });
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        state_ = outcome == Worker::Outcome::Done      ? State::Done
                 : outcome == Worker::Outcome::Stopped ? State::Stopped
                                                       : State::Failed;
        failure_ = message;
        if (state_ == State::Done)
            finished();
        Q_EMIT ended();
        Q_EMIT changed();
    });
}

void LiveJob::reopened(bool sameFiles) {
    forget(sameFiles);
    settle(State::Empty);
}

void LiveJob::setWatched(bool watched) {
    watched_ = watched;
    if (document_.canExplore())
        refresh();
}

void LiveJob::start(Worker::Job job) {
    state_ = State::Running;
    running_.restart();
    worker_.submit(std::move(job));
    Q_EMIT changed();
}

void LiveJob::settle(State state) {
    worker_.discard();
    state_ = state;
    Q_EMIT changed();
}

std::optional<double> LiveJob::secondsLeft() const {
    if (state_ != State::Running || done() <= 0 || running_.seconds() < 0.5)
        return std::nullopt;
    return running_.seconds() * (1 - done()) / done();
}

QString LiveJob::note() const {
    return state_ == State::Failed    ? failure_
           : state_ == State::Running ? "Measuring…"
           : state_ == State::Stopped ? "Stopped."
                                      : "";
}

} // namespace jostle
