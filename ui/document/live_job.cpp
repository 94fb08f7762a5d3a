#include "document/live_job.h"

namespace jostle {

LiveJob::LiveJob(Document& document, bool watched) : document_(document), watched_(watched) {
    connect(&document, &Document::opened, this, [this](bool sameFiles) { reopened(sameFiles); });
    connect(&document, &Document::viewChanged, this, [this] { setWatched(watched_); });
    connect(&worker_, &Worker::ended, this, &LiveJob::end);
}

void LiveJob::end(Worker::Outcome outcome, const QString& message) {
    failure_ = message;
    seconds_ = secondsTaken();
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

void LiveJob::setHeld(bool held) {
    seconds_ = secondsTaken();
    running_.restart();
    held_ = held;
    worker_.setHeld(held);
}

void LiveJob::start(Worker::Job job, bool goesOn) {
    seconds_ = goesOn ? secondsTaken() : 0;
    state_ = State::Running;
    running_.restart();
    wantsAll_ = false;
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
    constexpr double tooEarly = 0.5;
    const bool isKnown = state_ == State::Sampled || (state_ == State::Running && secondsTaken() >= tooEarly);
    if (!isKnown || done() <= 0)
        return std::nullopt;
    return secondsTaken() * (1 - done()) / done();
}

bool LiveJob::willPause() const {
    if (state_ != State::Running || wantsAll_ || done() <= 0 || done() >= 1)
        return false;
    // Asking is not worth the user's while for a short remainder.
    const double pausesAt = std::max(secondsTaken(), sampleSeconds_);
    return secondsTaken() / done() > pausesAt + sampleSeconds_ / 2;
}

void LiveJob::pauseIfSampled(bool isEven) {
    // An even result is worth pausing a little early for, or waiting a little longer.
    const double due = sampleSeconds_ * (isEven ? 0.85 : 1.5);
    if (secondsTaken() < due || !willPause())
        return;
    seconds_ = secondsTaken();
    state_ = State::Sampled;
    worker_.setPaused(true);
}

void LiveJob::measureTheRest() {
    if (state_ != State::Sampled)
        return;
    wantsAll_ = true;
    state_ = State::Running;
    running_.restart();
    worker_.setPaused(false);
    Q_EMIT changed();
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
    case State::Sampled:
    case State::Done:
        break;
    }
    return {};
}

} // namespace jostle
