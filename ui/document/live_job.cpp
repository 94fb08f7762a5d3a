#include "document/live_job.h"

namespace jostle {

LiveJob::LiveJob(Document& document, bool watched) : document_(document), watched_(watched) {
    connect(&document, &Document::opened, this, [this](bool sameFiles) { reopened(sameFiles); });
    connect(&document, &Document::viewChanged, this, [this] { setWatched(watched_); });
    connect(&worker_, &Worker::ended, this, &LiveJob::end);
}

void LiveJob::end(Worker::Outcome outcome, const QString& message) {
    failure_ = message;
    seconds_ = running_.seconds();
    switch (outcome) {
    case Worker::Outcome::Done:
        state_ = State::Done;
        finished();
        break;
    case Worker::Outcome::Stopped:
        state_ = State::Stopped;
        break;
    case Worker::Outcome::Failed:
        state_ = State::Failed;
        break;
    }
    Q_EMIT ended();
    Q_EMIT changed();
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
    seconds_ = 0;
    state_ = state;
    Q_EMIT changed();
}

std::optional<double> LiveJob::secondsLeft() const {
    if (state_ != State::Running || done() <= 0 || running_.seconds() < 0.5)
        return std::nullopt;
    return running_.seconds() * (1 - done()) / done();
}

QString LiveJob::note() const {
    switch (state_) {
    case State::Failed:
        return failure_;
    case State::Running:
        return "Measuring…";
    case State::Stopped:
        return "Stopped.";
    case State::Empty:
    case State::Done:
        break;
    }
    return {};
}

} // namespace jostle
