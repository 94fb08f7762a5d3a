#include "document/live_curve.h"

#include "figures/part_plots.h"
#include "io/text.h"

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

LiveCurve::LiveCurve(Document& document, Kind kind) : LiveJob(document, kind != Kind::Image), kind_(kind) {}

bool LiveCurve::isOwnPin(const Part& part) const {
    const auto* attack = std::get_if<AttackCurveRequest>(&part.question);
    const bool ofImage = attack != nullptr && attack->subject && document_.study()->samples.size() > 1;
    return !part.pin.empty() && std::holds_alternative<Curve>(part.answer) &&
           kind_ == (attack == nullptr ? Kind::Noise
                     : ofImage         ? Kind::Image
                                       : Kind::Attack);
}

void LiveCurve::forget(bool sameFiles) {
    // Files that are opened again may have changed.
    if (!sameFiles)
        finished_.clear();
    if (!sameFiles && document_.stored() != nullptr) {
        pins_.clear();
        std::ranges::copy_if(document_.stored()->parts, std::back_inserter(pins_),
                             [this](const Part& part) { return isOwnPin(part); });
    }
    job_.reset();
    curve_ = {};
}

Question LiveCurve::wanted() const {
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
    // With one image open, the attack curve is that image's already.
    const bool isSpare = kind_ == Kind::Image && document_.study()->samples.size() == 1;
    const Part* stored = isSpare ? nullptr : storedFor(wanted());
    const Job job{document_.study()->request, stored != nullptr ? stored->question : wanted()};
    if (job_ == job || (!job_ && !isWatched() && stored == nullptr))
        return;
    job_ = job;
    if (const auto known = std::ranges::find(finished_, job, &std::pair<Job, Curve>::first);
        known != finished_.end()) {
        curve_ = known->second;
        settle(State::Done);
    } else if (stored != nullptr && stored->answer.index() > 0) {
        curve_ = std::get<Curve>(stored->answer);
        settle(curve_.done < 1 ? State::Stopped : State::Done);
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

Plot LiveCurve::plot() const {
    if (!job_)
        return {.title = kind_ == Kind::Noise ? "Accuracy vs weight noise" : "Accuracy vs ε"};
    Plot plot = curvePlot(*document_.study(), {job_->study, job_->request, curve_}, pins_);
    if (state() == State::Stopped)
        plot.subtitle.prepend("Stopped early · ");
    if (const auto* attack = std::get_if<AttackCurveRequest>(&job_->request);
        attack != nullptr && attack->subject)
        plot.axis.ticks = document_.epsScale().grid;
    return plot;
}

std::vector<Part> LiveCurve::parts() const {
    std::vector<Part> all =
        job_ ? partOf(job_->request, curve_.isEmpty() ? Answer() : curve_) : unstartedPart();
    all.insert(all.end(), pins_.begin(), pins_.end());
    return all;
}

Table LiveCurve::table() const {
    return tableOf(plot().series, kind_ == Kind::Noise ? "level" : "eps");
}

bool LiveCurve::canPin() const {
    return (state() == State::Done || state() == State::Stopped) && !curve_.points.empty() &&
           std::ranges::none_of(pins_, [&](const Part& pin) {
               return *job_ == Job{pin.study, pin.question} &&
                      pin.hashes.model == document_.study()->modelHash && !pin.pin.starts_with("As saved");
           });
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
    pins_.emplace_back(partOf(job_->request, curve_).front()).pin = series.name.toStdString();
    Q_EMIT changed();
}

void LiveCurve::clearPins() {
    pins_.clear();
    Q_EMIT changed();
}

} // namespace jostle
