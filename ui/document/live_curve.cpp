#include "document/live_curve.h"

#include <algorithm>

namespace jostle {

LiveCurve::LiveCurve(Document& document, Kind kind) : document_(document), kind_(kind) {
    connect(&document, &Document::opened, this, [this](bool sameFiles) {
        // Files that are opened again may have changed.
        if (!sameFiles)
            finished_.clear();
        worker_.discard();
        job_.reset();
        curve_ = {};
        state_ = State::Empty;
        Q_EMIT changed();
    });
    connect(&document, &Document::viewChanged, this, &LiveCurve::refresh);
    connect(&worker_, &Worker::ended, this, &LiveCurve::finish);
}

LiveCurve::Request LiveCurve::wanted() const {
    const ComparisonRequest& view = document_.view().comparison;
    std::optional<CurveSubject> subject;
    if (document_.study() && document_.study()->samples.size() == 1)
        subject = CurveSubject{0, view.label, kind_ == Kind::Attack ? view.target : std::nullopt};
    if (kind_ == Kind::Attack)
        return AttackCurveRequest{view.attack, document_.epsScale().grid, view.seed, subject};
    return NoiseCurveRequest{
        view.noise, document_.noiseScale().grid, document_.view().trials, view.seed, subject, true};
}

void LiveCurve::refresh() {
    if (!document_.canExplore())
        return;
    const Job job{document_.study()->request, wanted()};
    if (job_ == job)
        return;
    job_ = job;
    const auto known = std::ranges::find(finished_, job, &std::pair<Job, Curve>::first);
    if (known == finished_.end()) {
        restart();
        return;
    }
    worker_.discard();
    curve_ = known->second;
    state_ = State::Done;
    Q_EMIT changed();
}

void LiveCurve::restart() {
    curve_ = {};
    state_ = State::Running;
    running_.restart();
    worker_.submit([this, study = document_.study(), request = job_->request](const JobContext& context) {
        const CurveObserver show = [&](const Curve& curve) {
            context.deliver([this, curve] {
                curve_ = curve;
                Q_EMIT changed();
            });
        };
        const auto* attack = std::get_if<AttackCurveRequest>(&request);
        show(attack != nullptr
                 ? attackCurve(*study, *attack, context.control, show)
                 : noiseCurve(*study, std::get<NoiseCurveRequest>(request), context.control, show));
    });
    Q_EMIT changed();
}

void LiveCurve::finish(Worker::Outcome outcome, const QString& message) {
    constexpr size_t remembered = 64;
    state_ = outcome == Worker::Outcome::Done      ? State::Done
             : outcome == Worker::Outcome::Stopped ? State::Stopped
                                                   : State::Failed;
    failure_ = message;
    if (state_ == State::Done)
        finished_.emplace_front(*job_, curve_);
    finished_.resize(std::min(finished_.size(), remembered));
    Q_EMIT changed();
}

std::optional<double> LiveCurve::secondsLeft() const {
    if (state_ != State::Running || curve_.done <= 0 || running_.seconds() < 0.5)
        return std::nullopt;
    return running_.seconds() * (1 - curve_.done) / curve_.done;
}

Plot LiveCurve::plot() const {
    if (!job_)
        return {.title = kind_ == Kind::Attack ? "Accuracy vs ε" : "Accuracy vs weight noise"};
    const Study& study = *document_.study();
    const auto* attack = std::get_if<AttackCurveRequest>(&job_->request);
    Plot plot = attack != nullptr ? attackPlot(study, *attack, curve_)
                                  : noisePlot(study, std::get<NoiseCurveRequest>(job_->request), curve_);
    if (state_ == State::Stopped)
        plot.subtitle.prepend("Stopped early · ");

    using enum Curve::Measure;
    const Curve::Measure measure = study.samples.size() == 1 ? Probability
                                   : study.isLabelled()      ? Accuracy
                                                             : Agreement;
    for (const Pin& pin : pins_)
        if (pin.series.curve.measure == measure &&
            (attack == nullptr ||
             std::get<AttackCurveRequest>(pin.job.request).attack.norm == attack->attack.norm))
            addSeries(plot, pin.series);
    return plot;
}

Table LiveCurve::table() const {
    return tableOf(plot().series, kind_ == Kind::Attack ? "eps" : "level");
}

bool LiveCurve::canPin() const {
    return (state_ == State::Done || state_ == State::Stopped) && !curve_.points.empty() &&
           std::ranges::count(pins_, *job_, &Pin::job) == 0;
}

void LiveCurve::pin() {
    Series series = plot().series.front();
    series.name.prepend(QString("Pin %1: ").arg(pins_.size() + 1));
    pins_.push_back({*job_, series});
    Q_EMIT changed();
}

void LiveCurve::clearPins() {
    pins_.clear();
    Q_EMIT changed();
}

} // namespace jostle
