#include "document/live_curve.h"

#include "core/text.h"

#include <algorithm>

namespace jostle {
namespace {

/// With two more values in each gap, to show where classes cross.
std::vector<double> refined(const std::vector<double>& grid) {
    std::vector<double> values;
    for (const double value : grid) {
        const double last = values.empty() ? 0 : values.back();
        for (int third = 1; third < 3 && last > 0; ++third)
            values.push_back(roundToDigits(last * std::pow(value / last, third / 3.0), 3));
        values.push_back(value);
    }
    return values;
}

} // namespace

bool LiveCurve::shareAnAxis(const Request& first, const Request& second) {
    if (const auto* attack = std::get_if<AttackCurveRequest>(&first))
        return attack->attack.norm == std::get<AttackCurveRequest>(second).attack.norm;
    return std::get<NoiseCurveRequest>(first).noise.model().unit.kind ==
           std::get<NoiseCurveRequest>(second).noise.model().unit.kind;
}

LiveCurve::LiveCurve(Document& document, Kind kind) : LiveJob(document, kind != Kind::Image), kind_(kind) {}

void LiveCurve::forget(bool sameFiles) {
    // Files that are opened again may have changed.
    if (!sameFiles)
        finished_.clear();
    job_.reset();
    curve_ = {};
}

LiveCurve::Request LiveCurve::wanted() const {
    const ComparisonRequest& view = document_.view().comparison;
    std::optional<CurveSubject> subject;
    if (kind_ == Kind::Image || document_.study()->samples.size() == 1)
        subject = kind_ == Kind::Noise ? CurveSubject{0, view.label}
                                       : CurveSubject{view.sample, view.label, view.target, view.mask};
    if (kind_ == Kind::Noise)
        return NoiseCurveRequest{
            view.noise, document_.noiseScale().grid, document_.view().trials, view.seed, subject, true};
    const std::vector<double>& grid = document_.epsScale().grid;
    const bool cheap = subject && attackNamed(view.attack.name).kind != Attack::Kind::Iterative;
    return AttackCurveRequest{view.attack, cheap ? refined(grid) : grid, view.seed, subject};
}

void LiveCurve::refresh() {
    if (kind_ == Kind::Noise && !document_.knowsNoiseScale()) {
        forget(true);
        settle(State::Empty);
        return;
    }
    const Job job{document_.study()->request, wanted()};
    if (job_ == job || (!job_ && !isWatched()))
        return;
    job_ = job;
    if (const auto known = std::ranges::find(finished_, job, &std::pair<Job, Curve>::first);
        known != finished_.end()) {
        curve_ = known->second;
        settle(State::Done);
    } else if (isWatched()) {
        restart();
    } else {
        forget(true);
        settle(State::Empty);
    }
}

void LiveCurve::restart() {
    curve_ = {};
    start([this, study = document_.study(), request = job_->request](const JobContext& context) {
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
}

void LiveCurve::finished() {
    constexpr size_t remembered = 64;
    finished_.emplace_front(*job_, curve_);
    finished_.resize(std::min(finished_.size(), remembered));
}

QString LiveCurve::progressText() const {
    const size_t total = document_.study()->samples.size();
    if (kind_ == Kind::Attack && total > 1)
        return QString("ε curve: %1 of %2")
            .arg(curve_.samples)
            .arg(qt(counted(total, document_.study()->samples.noun())));
    return QString(kind_ == Kind::Noise ? "Noise curve: %1%" : "This image along ε: %1%")
        .arg(static_cast<int>(100 * curve_.done));
}

void LiveCurve::addWorstCase(Plot& plot, const AttackCurveRequest& request) const {
    std::vector<Curve> curves{curve_};
    for (const Pin& pin : pins_)
        if (const AttackChoice& other = std::get<AttackCurveRequest>(pin.job.request).attack;
            pin.job.study == job_->study && pin.job != job_ && other.norm == request.attack.norm &&
            other.allHeads == request.attack.allHeads &&
            pin.series.curve.breaking.size() == curve_.breaking.size())
            curves.push_back(pin.series.curve);
    if (curves.size() > 1 && !curve_.breaking.empty())
        addSeries(plot, {"Worst case", worstCase(curves), Series::Style::WorstCase});
}

Plot LiveCurve::plot() const {
    if (!job_)
        return {.title = kind_ == Kind::Noise ? "Accuracy vs weight noise" : "Accuracy vs ε"};
    const Study& study = *document_.study();
    const auto* attack = std::get_if<AttackCurveRequest>(&job_->request);
    Plot plot = attack != nullptr ? attackPlot(study, *attack, curve_)
                                  : noisePlot(study, std::get<NoiseCurveRequest>(job_->request), curve_);
    if (state() == State::Stopped)
        plot.subtitle.prepend("Stopped early · ");

    using enum Curve::Measure;
    const Curve::Measure measure = kind_ == Kind::Image || study.samples.size() == 1 ? Probability
                                   : study.isLabelled()                              ? Accuracy
                                                                                     : Agreement;
    for (const Pin& pin : pins_)
        if (pin.series.curve.measure == measure && shareAnAxis(pin.job.request, job_->request))
            addSeries(plot, pin.series);
    if (attack != nullptr && attack->subject)
        plot.axis.ticks = document_.epsScale().grid;
    else if (attack != nullptr)
        addWorstCase(plot, *attack);
    return plot;
}

Table LiveCurve::table() const {
    return tableOf(plot().series, kind_ == Kind::Noise ? "level" : "eps");
}

bool LiveCurve::canPin() const {
    return (state() == State::Done || state() == State::Stopped) && !curve_.points.empty() &&
           std::ranges::count(pins_, *job_, &Pin::job) == 0;
}

void LiveCurve::pin() {
    Series series = plot().series.front();
    // There the series is named after its class.
    if (const auto* attack = std::get_if<AttackCurveRequest>(&job_->request);
        attack != nullptr && attack->subject)
        series.name += qt(", " + attack->attack.title());
    if (const auto* noise = std::get_if<NoiseCurveRequest>(&job_->request);
        noise != nullptr && series.name == qt(document_.study()->head().name))
        series.name += qt(", " + noise->noise.title());
    series.name.prepend(QString("Pin %1: ").arg(pins_.size() + 1));
    pins_.push_back({*job_, series});
    Q_EMIT changed();
}

void LiveCurve::clearPins() {
    pins_.clear();
    Q_EMIT changed();
}

} // namespace jostle
