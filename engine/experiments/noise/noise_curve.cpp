#include "experiments/noise/noise_curve.h"

#include "experiments/common/perturber.h"
#include "experiments/common/weight_sweep.h"

#include <algorithm>
#include <utility>

namespace jostle {
namespace {

class NoiseCurve {
public:
    NoiseCurve(const Study& study, const NoiseCurveRequest& request, const Control& control)
        : study_(study), request_(request), control_(control), levels_(distinctLevels(request.levels)),
          trials_(request.noise.distinctTrials(request.trials)),
          sweep_(study, trials_ * levels_.size(), request.subject, control) {}

    Curve run(const Observer<Curve>& observer) {
        std::vector<std::optional<Perturber>> perturbers(sweep_.workers());
        const auto make = [&](size_t set, size_t worker) {
            std::optional<Perturber>& perturber = perturbers[worker];
            if (const size_t trial = set / levels_.size();
                !perturber || !perturber->isFor(request_.noise, request_.seed, trial))
                perturber.emplace(study_, request_.noise, request_.seed, trial);
            return perturber->at(levels_[set % levels_.size()], [&](double) { control_.checkpoint(); });
        };
        Reporter<Curve> reporter(observer, [this] { return snapshot(); });
        // An ascent costs too much to repeat for a quicker sketch.
        const bool quickStart = request_.quickStart && request_.noise.model().draw != nullptr;
        if (!request_.subject)
            sweep_.countBySample(levels_.size());
        reporter.during([&] { sweep_.run(make, quickStart, [&] { reporter.progress(); }); });

        Curve curve = snapshot();
        curve.done = 1;
        curve.warnings = sweep_.warnings();
        for (CurvePoint& point : curve.points)
            if (!request_.subject)
                point.scores = point.x == 0 ? sweep_.cleanScores() : sweep_.scoresOfGroup(columnOf(point.x));
        return curve;
    }

private:
    /// Without Off, which is the clean model.
    static std::vector<double> distinctLevels(const std::vector<double>& asked) {
        std::vector<double> levels;
        for (const double level : asked)
            if (level != 0 && std::ranges::count(levels, level) == 0)
                levels.push_back(level);
        return levels;
    }

    size_t columnOf(double level) const {
        return static_cast<size_t>(std::ranges::find(levels_, level) - levels_.begin());
    }

    std::optional<CurvePoint> pointAt(double level) const {
        const size_t column = columnOf(level);
        CurvePoint point{.x = level, .change = level == 0 ? WeightChange() : sweep_.change(column)};
        for (size_t head = 0; head < study_.classifier.heads.size(); ++head) {
            std::vector<double> trials;
            for (size_t trial = 0; trial < request_.trials; ++trial)
                if (const Tally& tally =
                        level == 0 ? sweep_.clean() : sweep_.tally(trial % trials_ * levels_.size() + column);
                    tally.counts[head] > 0)
                    trials.push_back(tally.sums[head] / static_cast<double>(tally.counts[head]));
            if (trials.empty())
                continue;
            const Spread spread = spreadOf(trials);
            point.heads[study_.classifier.heads[head].name] = spread.mean;
            if (head == study_.headIndex) {
                point.value = spread.mean;
                point.deviation = spread.deviation;
                point.band = {std::max(spread.interval.low, 0.0), std::min(spread.interval.high, 1.0)};
                // The interval of two or three trials is too wild to show while more are on their way.
                if (trials.size() < std::min<size_t>(request_.trials, 4))
                    point.band = {spread.mean, spread.mean};
                point.trials = trials;
            }
        }
        return point.trials.empty() ? std::nullopt : std::optional(point);
    }

    Curve snapshot() const {
        Curve curve{.measure = measureOf(study_, request_.subject),
                    .samples = sweep_.samples(),
                    .done = sweep_.done()};
        for (const double level : request_.levels)
            if (const auto point = pointAt(level))
                curve.points.push_back(*point);
        curve.clean = pointAt(0).value_or(CurvePoint()).value;
        return curve;
    }

    const Study& study_;
    const NoiseCurveRequest& request_;
    const Control& control_;
    std::vector<double> levels_;
    size_t trials_;
    WeightSweep sweep_; ///< Its weight sets go by trial, and within that by level.
};

} // namespace

Curve noiseCurve(const Study& study, const NoiseCurveRequest& request, const Control& control,
                 const Observer<Curve>& observer) {
    NoiseKind::validate(study, request);
    return NoiseCurve(study, request, control).run(observer);
}

std::optional<LossLevel> levelOfLoss(const Curve& curve, const LevelUnit& unit, double loss) {
    const bool inBits = unit.kind == LevelUnit::Kind::Bits;
    std::vector<CurvePoint> points = curve.points;
    std::erase_if(points, [](const CurvePoint& point) { return point.x == 0; });
    std::ranges::sort(points, {},
                      [&](const CurvePoint& point) { return inBits ? -point.x : std::abs(point.x); });
    const double wanted = curve.clean - loss;
    // Levels can be negative, and each side of zero has its own milder neighbour.
    const CurvePoint* milderOnSide[2] = {};
    for (const CurvePoint& point : points) {
        const size_t side = point.x < 0 ? 1 : 0;
        const CurvePoint* milder = milderOnSide[side];
        milderOnSide[side] = &point;
        if (point.value > wanted + 1e-9)
            continue;
        if (milder == nullptr || inBits)
            return LossLevel{point.x, milder == nullptr};
        const double share = std::min((milder->value - wanted) / (milder->value - point.value), 1.0);
        return LossLevel{milder->x == barelyOn ? share * point.x
                                               : milder->x * std::pow(point.x / milder->x, share),
                         false};
    }
    return std::nullopt;
}

} // namespace jostle
