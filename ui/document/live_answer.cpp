#include "document/live_answer.h"

#include "jobs/mailbox.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

std::optional<Score> estimateAt(const Curve& curve, double x) {
    const auto straddles = [x](const CurvePoint& left, const CurvePoint& right) {
        return left.x < x && x < right.x;
    };
    const auto left = std::ranges::adjacent_find(curve.points, straddles);
    if (left == curve.points.end())
        return std::nullopt;
    const CurvePoint& right = *std::next(left);
    return Score{std::lerp(left->value, right.value, (x - left->x) / (right.x - left->x)), 0};
}

std::optional<Score> scoreOfPoint(const Experiment& point) {
    if (const auto* attack = point.as<CurveKind>())
        return scoreAt(*attack->result, attack->request.eps.back());
    if (const auto* noise = point.as<NoiseKind>())
        return scoreAt(*noise->result, noise->request.levels.back());
    if (const auto* corruption = point.as<CorruptionKind>())
        return scoreAt(corruption->result->overall, corruption->result->overall.points.back().x);
    const AccuracyMap& map = *point.as<GridKind>()->result;
    if (!map.at(0, 0))
        return std::nullopt;
    return Score{map.at(0, 0)->mean, map.samples};
}

} // namespace

std::optional<Score> scoreAt(const Curve& curve, double x) {
    const auto point = std::ranges::find(curve.points, x, &CurvePoint::x);
    if (point == curve.points.end())
        return std::nullopt;
    return Score{point->value, curve.samples};
}

LiveAnswer::LiveAnswer(Document& document, Under under, const LiveExperiment* curve,
                       const LiveExperiment* corruptionCurve)
    : LiveJob(document, false), under_(under), curve_(curve), corruptionCurve_(corruptionCurve) {
    // While either slider moves, the pictures need the cores.
    constexpr int untilRest = 150;
    rest_.setSingleShot(true);
    rest_.setInterval(untilRest);
    connect(&rest_, &QTimer::timeout, this, [this] { setHeld(false); });
}

void LiveAnswer::reopened(bool /*sameFiles*/) {
    wanted_.reset();
    results_.clear();
    settle(State::Empty);
}

bool LiveAnswer::isOfCorruption() const {
    return under_ == Under::Attack && document_.view().comparison.corruption.isOn();
}

double LiveAnswer::sliderValue() const {
    const ComparisonRequest& sliders = document_.view().comparison;
    if (isOfCorruption())
        return sliders.corruption.level;
    return under_ == Under::Attack ? sliders.eps : sliders.level;
}

std::optional<AnyRun> LiveAnswer::requestOfView() const {
    const View& view = document_.view();
    const ComparisonRequest& sliders = view.comparison;
    const bool isOneImage = document_.study()->samples.size() == 1;
    if (!isWatched() || sliderValue() == 0)
        return std::nullopt;

    if (isOfCorruption()) {
        const CorruptionChoice& choice = sliders.corruption;
        auto corruption = CorruptionRequest::of(choice.name, choice.worst, {choice.level}, sliders.seed);
        if (isOneImage)
            corruption.subject = CurveSubject{sliders.sample, sliders.label};
        return Run<CorruptionKind>{corruption};
    }
    if (under_ == Under::Attack) {
        AttackCurveRequest attack{.attack = sliders.attack, .eps = {sliders.eps}, .seed = sliders.seed};
        if (isOneImage)
            attack.subject = CurveSubject{sliders.sample, sliders.label, sliders.target, sliders.mask};
        return Run<CurveKind>{attack};
    }
    if (under_ == Under::Noise) {
        NoiseCurveRequest noise{.noise = sliders.noise,
                                .levels = {sliders.level},
                                .trials = view.trials,
                                .seed = sliders.seed,
                                .quickStart = true};
        if (isOneImage)
            noise.subject = CurveSubject{.label = sliders.label};
        return Run<NoiseKind>{noise};
    }
    // For one image, the right pane already shows both together.
    if (sliders.eps == 0 || sliders.corruption.isOn() || isOneImage)
        return std::nullopt;
    return Run<GridKind>{{.attack = sliders.attack,
                          .eps = {sliders.eps},
                          .noise = sliders.noise,
                          .levels = {sliders.level},
                          .trials = view.mapTrials,
                          .attackerSeesNoise = sliders.attackerSeesNoise,
                          .seed = sliders.seed}};
}

/// Returns null if the curve on screen is of other settings than the sliders', as one from a file can be.
const std::vector<double>* LiveAnswer::pointsOfCurve() const {
    if (const auto* corruption = wanted_->as<CorruptionKind>()) {
        const CorruptionRequest& whole = corruptionCurve_->run<CorruptionKind>().request;
        CorruptionRequest point = corruption->request;
        point.severities = whole.severities;
        point.levels = whole.levels;
        return corruptionCurve_->hasRequest() && point == whole ? &whole.levelsOf(whole.leading()) : nullptr;
    }
    if (curve_ == nullptr || !curve_->hasRequest())
        return nullptr;
    if (under_ == Under::Attack) {
        const AttackCurveRequest& whole = curve_->run<CurveKind>().request;
        AttackCurveRequest point = wanted_->as<CurveKind>()->request;
        point.eps = whole.eps;
        return point == whole ? &whole.eps : nullptr;
    }
    const NoiseCurveRequest& whole = curve_->run<NoiseKind>().request;
    NoiseCurveRequest point = wanted_->as<NoiseKind>()->request;
    point.levels = whole.levels;
    return point == whole ? &whole.levels : nullptr;
}

const Curve& LiveAnswer::curveSoFar() const {
    if (wanted_->as<CorruptionKind>() != nullptr)
        return corruptionCurve_->run<CorruptionKind>().resultSoFar().overall;
    return under_ == Under::Attack ? curve_->run<CurveKind>().resultSoFar()
                                   : curve_->run<NoiseKind>().resultSoFar();
}

const Experiment* LiveAnswer::measured() const {
    const auto found = std::ranges::find_if(
        results_, [this](const Experiment& each) { return each.hasSameRequest(*wanted_); });
    return found == results_.end() ? nullptr : &*found;
}

std::optional<Score> LiveAnswer::score() const {
    if (!applies())
        return std::nullopt;
    if (const Experiment* point = measured())
        if (const std::optional<Score> own = scoreOfPoint(*point))
            return own;
    if (pointsOfCurve() == nullptr)
        return std::nullopt;
    const Curve& curve = curveSoFar();
    const std::optional<Score> exact = scoreAt(curve, sliderValue());
    return exact ? exact : estimateAt(curve, sliderValue());
}

void LiveAnswer::refresh() {
    const std::optional<Experiment> before = std::exchange(wanted_, std::nullopt);
    if (std::optional<AnyRun> request = requestOfView())
        wanted_ = Experiment{.run = std::move(*request)};
    if (!wanted_) {
        if (before)
            settle(State::Empty);
        return;
    }
    setHeld(true);
    rest_.start();
    const std::vector<double>* points = pointsOfCurve();
    const bool isOnCurve = points != nullptr && std::ranges::count(*points, sliderValue()) > 0;
    const bool isUnderWay = before && before->hasSameRequest(*wanted_) && state() != State::Empty;
    if (isOnCurve || done() == 1)
        settle(State::Empty);
    else if (!isUnderWay)
        restart();
}

void LiveAnswer::restart() {
    start([this, study = document_.study(), point = *wanted_](const JobContext& context) {
        Mailbox<Experiment> mailbox(context, [this](Experiment newest) { keep(std::move(newest)); });
        const auto post = [&](const Experiment& result) { mailbox.post(result); };
        post(point.computed(*study, {.control = context.control}, post));
    });
}

void LiveAnswer::keep(Experiment result) {
    constexpr size_t remembered = 16;
    const size_t samplesBefore = score().value_or(Score()).samples;
    std::erase_if(results_, [&](const Experiment& each) { return each.hasSameRequest(result); });
    results_.push_front(std::move(result));
    if (results_.size() > remembered)
        results_.pop_back();
    pauseIfSampled(score().value_or(Score()).samples > samplesBefore);
    Q_EMIT changed();
}

QString LiveAnswer::progressText() const {
    constexpr const char* titles[] = {"This ε", "This noise level", "Attack and noise"};
    return QString("%1: %2%")
        .arg(isOfCorruption() ? "This corruption" : titles[static_cast<size_t>(under_)])
        .arg(static_cast<int>(100 * done()));
}

double LiveAnswer::done() const {
    const Experiment* point = applies() ? measured() : nullptr;
    return point != nullptr ? point->done() : 0;
}

} // namespace jostle
