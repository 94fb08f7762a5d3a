#include "results/paired_difference.h"

#include <algorithm>

namespace jostle {
namespace {

bool shareAnAxis(const Run<CurveKind>& first, const Run<CurveKind>& second) {
    return first.request.attack.norm == second.request.attack.norm &&
           first.request.subject.has_value() == second.request.subject.has_value() &&
           first.request.target.has_value() == second.request.target.has_value();
}

bool shareAnAxis(const Run<NoiseKind>& first, const Run<NoiseKind>& second) {
    return first.request.noise.model().unit.kind == second.request.noise.model().unit.kind &&
           first.request.subject.has_value() == second.request.subject.has_value();
}

bool shareAnAxis(const Run<CertifyKind>& first, const Run<CertifyKind>& second) {
    return first.request.norm == second.request.norm &&
           first.request.proof.smooths() == second.request.proof.smooths() &&
           first.request.subject.has_value() == second.request.subject.has_value();
}

bool shareAnAxis(const Run<CorruptionKind>& first, const Run<CorruptionKind>& second) {
    return first.request.isInOverall(second.request.leading()) &&
           first.request.subject.has_value() == second.request.subject.has_value();
}

bool shareAnAxis(const Run<TransferKind>& first, const Run<TransferKind>& second) {
    return first.request.attack == second.request.attack && first.request.models == second.request.models &&
           first.request.eps == second.request.eps && first.request.seed == second.request.seed;
}

template <class First, class Second>
bool shareAnAxis(const Run<First>& /*first*/, const Run<Second>& /*second*/) {
    return std::is_same_v<First, Second>;
}

/// Returns the curve that stands for the run, if its kind has one, and else null.
const Curve* onlyCurveOf(const Experiment& experiment) {
    const auto curveOf = []<class Kind>(const Run<Kind>& run) -> const Curve* {
        if constexpr (std::is_same_v<typename Kind::Result, Curve>)
            return run.result ? &*run.result : nullptr;
        else if constexpr (std::is_same_v<Kind, WorstBitsKind>)
            return run.result ? &run.result->curve : nullptr;
        else if constexpr (std::is_same_v<Kind, CorruptionKind>)
            return run.result ? &run.result->overall : nullptr;
        else if constexpr (std::is_same_v<Kind, CertifyKind>)
            return run.result ? &run.result->proven : nullptr;
        else
            return nullptr;
    };
    return std::visit(curveOf, experiment.run);
}

/// Returns how far the draws of the noise leave the difference in doubt.
double reachOfTrials(const std::vector<double>& first, const std::vector<double>& second) {
    if (first.empty() || second.empty())
        return 0;
    if (first.size() != second.size())
        return std::hypot(reachOfMean(spreadOf(first).deviation, first.size()),
                          reachOfMean(spreadOf(second).deviation, second.size()));
    // Trials of one number may share their draws, so they are paired too.
    std::vector<double> differences(first.size());
    std::ranges::transform(first, second, differences.begin(), std::minus());
    return reachOfMean(spreadOf(differences).deviation, differences.size());
}

std::optional<PairedDifference> pairPoints(const CurvePoint& first, const SampleScores& firstScores,
                                           const CurvePoint& second, const SampleScores& secondScores) {
    if (!firstScores || !secondScores || firstScores->size() != secondScores->size())
        return std::nullopt;
    PairedDifference paired{.x = first.x};
    std::vector<double> differences;
    for (size_t sample = 0; sample < firstScores->size(); ++sample) {
        const double own = (*firstScores)[sample];
        const double other = (*secondScores)[sample];
        if (std::isnan(own) || std::isnan(other))
            continue;
        paired.first += own;
        paired.second += other;
        differences.push_back(own - other);
    }
    if (differences.empty())
        return std::nullopt;
    paired.samples = differences.size();
    paired.first /= static_cast<double>(paired.samples);
    paired.second /= static_cast<double>(paired.samples);
    const Interval both =
        widened(pairedInterval(differences), paired.difference(), reachOfTrials(first.trials, second.trials));
    paired.interval = {std::max(both.low, -1.0), std::min(both.high, 1.0)};
    return paired;
}

std::vector<PairedDifference> pairCurves(const Curve& first, const Curve& second) {
    std::vector<PairedDifference> differences;
    bool shareAPoint = false;
    for (const CurvePoint& point : first.points) {
        const auto other = std::ranges::find(second.points, point.x, &CurvePoint::x);
        if (other == second.points.end())
            continue;
        shareAPoint = true;
        if (const auto paired = pairPoints(point, scoresAt(first, point), *other, scoresAt(second, *other)))
            differences.push_back(*paired);
    }
    if (!shareAPoint)
        refuse("The two runs have no point in common. Queue them together, so that they get the same ones.");
    return differences;
}

/// Returns a head's accuracy after the last stage, with the scores that give it.
CurvePoint lastAccuracy(const TrainingResult& result, size_t head) {
    CurvePoint point{.x = static_cast<double>(result.stages.size() - 1),
                     .value = result.stages.back().heads[head].value("accuracy")};
    if (head < result.scores.size())
        point.scores = result.scores[head];
    point.scores = scoresAt({}, point);
    return point;
}

std::vector<PairedDifference> pairTrainings(const TrainingResult& first, const TrainingResult& second) {
    std::vector<PairedDifference> differences;
    for (size_t head = 0; head < first.heads.size(); ++head) {
        const auto same = std::ranges::find(second.heads, first.heads[head]);
        if (same == second.heads.end())
            continue;
        const CurvePoint own = lastAccuracy(first, head);
        const CurvePoint other = lastAccuracy(second, static_cast<size_t>(same - second.heads.begin()));
        if (auto paired = pairPoints(own, own.scores, other, other.scores)) {
            paired->head = first.heads[head];
            paired->secondStage = other.x;
            differences.push_back(*paired);
        }
    }
    return differences;
}

} // namespace

bool shareAPlot(const Experiment& first, const Experiment& second) {
    const Curve* own = onlyCurveOf(first);
    const Curve* other = onlyCurveOf(second);
    if (own != nullptr && other != nullptr && own->measure != other->measure)
        return false;
    const auto compare = [](const auto& one, const auto& another) { return shareAnAxis(one, another); };
    const bool haveOneSet = !first.hashes.data.empty() && first.hashes.data == second.hashes.data;
    return std::visit(compare, first.run, second.run) && (haveOneSet || first.sharesTaskWith(second.study));
}

std::vector<PairedDifference> pairedDifferences(const Experiment& first, const Experiment& second) {
    if (!shareAPlot(first, second))
        refuse("The two runs measure different things, so they have no difference.");
    if (!first.hasResult() || !second.hasResult())
        refuse("One of the two runs has no result yet.");
    if (first.as<TransferKind>() != nullptr)
        refuse("A transfer has a curve for each model, so the matrix compares it, and no single difference.");
    if (!first.hasSameSamples(second))
        refuse("The two runs are not known to be on the same samples, so they can't be paired.");
    const auto* training = first.as<TrainingKind>();
    std::vector<PairedDifference> differences =
        training != nullptr ? pairTrainings(*training->result, *second.as<TrainingKind>()->result)
                            : pairCurves(*onlyCurveOf(first), *onlyCurveOf(second));
    if (differences.empty())
        refuse(
            "One of the two runs doesn't say how each sample of a set fared. A run says so once it has been "
            "run to its end.");
    return differences;
}

} // namespace jostle
