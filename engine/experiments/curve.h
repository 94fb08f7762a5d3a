#pragma once

#include "attacks/attack.h"
#include "experiments/progress.h"
#include "experiments/statistics.h"
#include "experiments/study.h"
#include "noise/noise.h"

namespace jostle {

struct CurvePoint {
    double x = 0;
    double value = 0;
    Interval band;

    // Under noise only.
    double deviation = 0;
    std::vector<double> trials;
    std::map<std::string, double> heads; ///< The mean accuracy of every labelled head.
    WeightChange change;                 ///< In the first trial.
};

/// Another class of one image, at each point of its curve.
struct Rival {
    int index = 0;
    std::vector<double> probabilities;
};

struct Curve {
    enum class Measure {
        Accuracy,
        Agreement,  ///< With the clean predictions, where there are no labels.
        Probability ///< Of one image's class.
    };

    Measure measure = Measure::Accuracy;
    std::vector<CurvePoint> points; ///< In the order asked for.
    size_t samples = 0;             ///< Those that every point and trial has scored so far.
    double done = 0;                ///< The share of the work.
    Warnings warnings;
    /// Of a set under attack: each sample's smallest ε that is known to break it. It is 0 for one that is
    /// wrong when clean, infinite for one that always held, and NaN until it is scored.
    std::vector<double> breaking;
    // Of one image under attack.
    int label = 0;
    std::vector<Rival> rivals;
    double clean = 0; ///< Under noise: the value with it off.

    bool isEmpty() const { return points.empty(); }
};

using CurveObserver = Observer<Curve>;

/// The image to follow, in place of the whole set.
struct CurveSubject {
    size_t sample = 0;
    std::optional<int> label; ///< Else the set's, else the prediction.
    std::optional<int> target;
    std::shared_ptr<const Image> mask;

    bool operator==(const CurveSubject&) const = default;
};

struct AttackCurveRequest {
    AttackChoice attack;
    std::vector<double> eps;
    uint64_t seed = 0;
    std::optional<CurveSubject> subject;

    bool operator==(const AttackCurveRequest&) const = default;
};

struct NoiseCurveRequest {
    NoiseChoice noise;
    std::vector<double> levels;
    size_t trials = 10;
    uint64_t seed = 0;
    std::optional<CurveSubject> subject;

    /// Sketch the whole curve from a few images first. It ends at the same result, a little later.
    bool quickStart = false;

    bool operator==(const NoiseCurveRequest&) const = default;
};

/// The share of all samples that are right when clean and still right after an untargeted attack.
Curve attackCurve(const Study& study, const AttackCurveRequest& request, const Control& control = {},
                  const CurveObserver& observer = {});

/// What `attackCurve` gives for a request with a subject.
Curve probabilityCurve(const Study& study, const AttackCurveRequest& request, const Control& control,
                       const CurveObserver& observer);
/// Over the samples that are right when clean.
std::optional<double> medianBreakingEps(const Curve& curve);
/// Of attacks on one set in one norm, at the first curve's points: a sample holds only if it holds under all.
Curve worstCase(const std::vector<Curve>& curves);

Curve noiseCurve(const Study& study, const NoiseCurveRequest& request, const Control& control = {},
                 const CurveObserver& observer = {});

struct LossLevel {
    double level;
    bool isUpperBound; ///< It is the mildest that was measured, so the loss may come sooner.
};

/// The mildest level at which a noise curve is `loss` below its clean value, between its points if the
/// unit allows that.
std::optional<LossLevel> levelOfLoss(const Curve& curve, const LevelUnit& unit, double loss);

} // namespace jostle
