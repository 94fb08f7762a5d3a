#include "experiments/curve/attack_curve.h"

#include "experiments/common/eps_sweep.h"
#include "experiments/common/probability_curve.h"
#include "study/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// Turns the share of the samples that hold into the share that reach the target.
void turnToSuccess(Curve& curve) {
    curve.measure = Curve::Measure::Success;
    for (CurvePoint& point : curve.points) {
        const double holding = std::round(point.value * static_cast<double>(curve.samples));
        point = shareAt(point.x, curve.samples - static_cast<size_t>(holding), curve.samples);
    }
}

Curve accuracyCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                    const Observer<Curve>& observer) {
    std::map<double, size_t> holding{{0.0, 0}};
    for (const double eps : request.eps)
        holding[eps] = 0;
    const std::vector<double> ascending = positiveAscending(request.eps);

    const std::vector<size_t> order = study.samples.spreadOrder();
    std::vector<bool> probed(order.size(), false);
    for (size_t i = 0; i < std::min(order.size(), probedImages); ++i)
        probed[order[i]] = true;

    size_t scored = 0;
    std::vector<double> breaking(order.size(), NAN);
    MaskingEvidence evidence;
    // A one-step attack can break a sample at one ε and not at the next, so `breaking` doesn't say it all.
    const bool isOneStep = attackNamed(request.attack.name).kind == Attack::Kind::OneStep;
    std::map<double, std::vector<float>> scores;
    for (const double eps : isOneStep ? ascending : std::vector<double>())
        scores[eps].assign(order.size(), NAN);
    const auto snapshot = [&] {
        Curve curve{.measure = measureOf(study, request.subject),
                    .samples = scored,
                    .done = static_cast<double>(scored) / static_cast<double>(order.size())};
        for (size_t i = 0; i < request.eps.size() && scored > 0; ++i)
            curve.points.push_back(shareAt(request.eps[i], holding.at(request.eps[i]), scored));
        curve.breaking = breaking;
        curve.withoutGradient = evidence.withoutGradient;
        curve.warnings = overstatementWarnings(study, request.attack, curve, evidence);
        if (request.target)
            turnToSuccess(curve);
        return curve;
    };

    SetRunner runner(study, control, !isOneStep);
    Reporter<Curve> reporter(observer, snapshot);
    std::vector<std::unique_ptr<EpsSweep>> sweeps(runner.workers());
    const auto attack = [&](size_t sample, const Session& session, size_t row, size_t worker,
                            Packer& result) {
        const std::span<const float> logits = session.logits(study.headIndex, row);
        const std::optional<int> label = runner.referenceClass(sample, logits);
        if (!label || label == request.target)
            return;
        const Goal goal =
            goalFor(study, sample, session.prediction(row), request.attack.allHeads, {}, request.target);
        const bool holdsWhenClean = !goal.aims.front().isMetBy(study.head().predictedClass(logits));
        if (holdsWhenClean && !sweeps[worker])
            sweeps[worker] =
                std::make_unique<EpsSweep>(study, request.attack, ascending, request.seed, control);
        const EpsSweep::Outcome outcome =
            holdsWhenClean ? sweeps[worker]->run(sample, goal, probed[sample]) : EpsSweep::Outcome();
        // Whether it holds when clean, and then at each ε.
        std::vector<uint8_t> holds{holdsWhenClean};
        holds.insert(holds.end(), outcome.holds.begin(), outcome.holds.end());
        result.add(sample).add(holds).add(outcome.breaking).add(outcome.evidence);
    };
    const auto measure = [&](std::span<const size_t> samples, Session& session, size_t worker,
                             Packer& result) {
        session.forward();
        for (size_t row = 0; row < samples.size(); ++row)
            attack(samples[row], session, row, worker, result);
    };
    const auto take = [&](Unpacker& result) {
        const auto sample = result.take<size_t>();
        const auto holds = result.takeList<uint8_t>();
        for (size_t i = 0; i < holds.size(); ++i)
            holding[i == 0 ? 0 : ascending.at(i - 1)] += holds[i];
        breaking.at(sample) = result.take<double>();
        size_t place = 1;
        for (auto& [eps, atEps] : scores) {
            const bool held = place < holds.size() && holds[place] != 0;
            atEps[sample] = held != request.target.has_value() ? 1 : 0;
            ++place;
        }
        evidence.add(result.take<MaskingEvidence>());
        ++scored;
        reporter.progress();
    };
    reporter.during([&] { runner.shareBatches({"attacks"}, order, measure, take); });

    if (request.target && scored == 0)
        refuse("No labelled sample is of another class than the target, so there is nothing to attack.");
    Curve curve = snapshot();
    curve.done = 1;
    for (CurvePoint& point : curve.points)
        if (scores.contains(point.x))
            point.scores = sharedScores(scores.at(point.x));
    append(curve.warnings, runner.finish(holding[0], scored));
    return curve;
}

} // namespace

Curve attackCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                  const Observer<Curve>& observer) {
    CurveKind::validate(study, request);
    const auto requestAt = [&request](double eps) {
        return ComparisonRequest{.sample = request.subject->sample,
                                 .label = request.subject->label,
                                 .target = request.subject->target,
                                 .attack = request.attack,
                                 .eps = eps,
                                 .mask = request.subject->mask,
                                 .seed = request.seed};
    };
    Curve curve = request.subject ? probabilityCurve(study, request.eps, requestAt, control, observer)
                                  : accuracyCurve(study, request, control, observer);
    append(curve.warnings, adaptationWarnings(study, request.attack));
    return curve;
}

Curve::Measure measureOf(const Study& study, const AttackCurveRequest& request) {
    return request.target ? Curve::Measure::Success : measureOf(study, request.subject);
}

std::optional<double> medianBreakingEps(const Curve& curve) {
    std::vector<double> values = curve.breaking;
    std::erase_if(values, [](double eps) { return !(eps > 0); });
    return values.empty() ? std::nullopt : std::optional(medianOf(values));
}

std::optional<double> medianDistance(const AttackChoice& attack, const Curve& curve) {
    const bool findsDistances = attackNamed(attack.name).kind == Attack::Kind::MinimumNorm;
    return findsDistances ? medianBreakingEps(curve) : std::nullopt;
}

Curve worstCase(const std::vector<Curve>& curves) {
    Curve worst{curves.front().measure, {}, 0, 1};
    worst.breaking = curves.front().breaking;
    for (const Curve& curve : curves) {
        worst.done = std::min(worst.done, curve.done);
        for (size_t sample = 0; sample < worst.breaking.size(); ++sample)
            if (const double eps = curve.breaking.at(sample); std::isnan(eps) || eps < worst.breaking[sample])
                worst.breaking[sample] = eps;
    }
    worst.samples =
        static_cast<size_t>(std::ranges::count_if(worst.breaking, [](double eps) { return eps >= 0; }));
    for (size_t i = 0; i < curves.front().points.size() && worst.samples > 0; ++i) {
        const double at = curves.front().points[i].x;
        // Between its own points, an attack has yet to break the samples that it would.
        const auto isMeasured = [at](const Curve& curve) {
            return std::ranges::count(curve.points, at, &CurvePoint::x) > 0;
        };
        if (!std::ranges::all_of(curves, isMeasured))
            continue;
        const auto holding = std::ranges::count_if(worst.breaking, [&](double eps) { return eps > at; });
        worst.points.push_back(shareAt(at, static_cast<size_t>(holding), worst.samples));
    }
    if (worst.measure == Curve::Measure::Success)
        turnToSuccess(worst);
    return worst;
}

} // namespace jostle
