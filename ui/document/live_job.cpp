#include "document/live_job.h"

#include "experiments/reopening.h"

namespace jostle {

LiveJob::LiveJob(Document& document, bool watched) : document_(document), watched_(watched) {
    connect(&document, &Document::opened, this, [this](bool sameFiles) {
        standIn_ = nullptr;
        if (!sameFiles)
            firstWanted_.reset();
        reopened(sameFiles);
    });
    connect(&document, &Document::viewChanged, this, [this] { setWatched(watched_); });
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        state_ = outcome == Worker::Outcome::Done      ? State::Done
                 : outcome == Worker::Outcome::Stopped ? State::Stopped
                                                       : State::Failed;
        failure_ = message;
        seconds_ = running_.seconds();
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

const Part* LiveJob::storedFor(const Question& wanted) {
    const Experiment* stored = document_.stored();
    if (stored == nullptr || stored->study != document_.study()->request)
        return standIn_ = nullptr;
    if (!firstWanted_ && stored->view == document_.view())
        firstWanted_ = wanted;
    const auto part = std::ranges::find_if(stored->parts, [&](const Part& each) {
        return each.pin.empty() && each.study == stored->study && areOfOneKind(each.question, wanted);
    });
    return standIn_ = firstWanted_ == wanted && part != stored->parts.end() ? &*part : nullptr;
}

std::vector<Part> LiveJob::partOf(const Question& question, const Answer& answer) const {
    if (state_ == State::Failed)
        return {};
    const Study& study = *document_.study();
    return {{study.request, question, answer, {}, {study.modelHash}, study.serial}};
}

std::vector<Part> LiveJob::unstartedPart() const {
    return standIn_ != nullptr ? std::vector{*standIn_} : std::vector<Part>();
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
    return state_ == State::Failed    ? failure_
           : state_ == State::Running ? "Measuring…"
           : state_ == State::Stopped ? "Stopped."
                                      : "";
}

} // namespace jostle
