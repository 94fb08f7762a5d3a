#include "experiments/curve/preprocessing_scores.h"

#include "experiments/common/scales.h"
#include "experiments/curve/attack_curve.h"
#include "study/preprocessing_choice.h"
#include "study/sampling.h"

#include <algorithm>

namespace jostle {

bool canScorePreprocessings(const Study& study) {
    return study.isLabelled() && study.head().classCount() > 0 && study.classifier.input().isImage &&
           study.classifier.preprocessing.bounded;
}

PreprocessingScores scorePreprocessings(const Study& study, const Control& control,
                                        const std::function<void(const PreprocessingScores&)>& onScore) {
    Study probe = study;
    probe.request.sample =
        static_cast<size_t>(std::clamp(4e9 / (study.network().multiplyAdds() + 1), 16.0, 200.0));
    drawSample(probe);
    // So few steps have to be long ones to reach the edge of the ball.
    const AttackChoice attack{.name = "pgd",
                              .settings = {{"steps", 5}, {"first-step", 1}, {"last-step", 0.25}}};

    std::vector<double> grid = suggestEpsScales(probe, control).of(attack.norm).grid;
    const Curve own = attackCurve(probe, {attack, grid}, control);
    const double clean = own.points.front().value;
    const auto isHalved = [&](const CurvePoint& point) { return point.x > 0 && point.value <= clean / 2; };
    const auto halved = std::find_if(own.points.begin(), own.points.end() - 1, isHalved);
    const Preprocessing& current = study.classifier.preprocessing;
    PreprocessingScores result{
        own.samples, halved->x, attack.title(), {{current.name, clean, halved->value}}};

    for (const Preprocessing& other : plausiblePreprocessings(study)) {
        if (onScore)
            onScore(result);
        if (other.name == current.name)
            continue;
        probe.classifier.preprocessing = other;
        const Curve curve = attackCurve(probe, {attack, {0, result.eps}}, control);
        result.scores.push_back({other.name, curve.points.front().value, curve.points.back().value});
    }
    return result;
}

} // namespace jostle
