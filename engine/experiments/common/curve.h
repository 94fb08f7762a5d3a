#pragma once

#include "experiments/common/sample_scores.h"
#include "experiments/common/stored_types.h"
#include "noise/noise.h"

#include <map>
#include <memory>
#include <optional>

namespace jostle {

struct CurvePoint {
    double x = 0;
    double value = 0;
    Interval band;

    // Only a curve under weight noise has the rest.
    double deviation = 0;
    std::vector<double> trials;
    std::map<std::string, double> heads; ///< This has the mean accuracy of every labelled head.
    WeightChange change;                 ///< This is the change in the first trial.

    /// A finished curve has these wherever its `breaking` doesn't imply them.
    SampleScores scores;
};

/// Another class of one image, with its probability at each point of the image's curve.
struct Rival {
    int index = 0;
    std::vector<double> probabilities;
};

/// The result of the kinds "curve" and "noise".
struct Curve {
    enum class Measure {
        Accuracy,
        /// Samples without labels are scored against their clean predictions.
        Agreement,
        /// The curve of one image gives the probability of its class.
        Probability,
        /// A targeted attack on a set gives the share of the samples that reach the target.
        Success
    };

    Measure measure = Measure::Accuracy;
    std::vector<CurvePoint> points; ///< They are in the order that was asked for.
    size_t samples = 0;             ///< Every point and trial has scored this many so far.
    double done = 0;                ///< This share of the work is done.
    Warnings warnings;

    /// For a set under attack, this has the smallest ε that is known to break each sample. It is 0 for one
    /// that is wrong when clean, infinite for one that always held, and NaN until the sample is scored.
    std::vector<double> breaking;

    /// The attack had no gradient on this many samples. Files don't keep it.
    size_t withoutGradient = 0;

    // Only the curve of one image under attack has these two.
    int label = 0;
    std::vector<Rival> rivals;

    double clean = 0; ///< For a curve under weight noise, this is the value with the noise off.

    bool isEmpty() const { return points.empty(); }
    void forgetScores() {
        for (CurvePoint& point : points)
            point.scores.reset();
    }
};

/// The one image that a curve follows, in place of the whole set.
struct CurveSubject {
    size_t sample = 0;
    std::optional<int> label; ///< Without it, the set's label counts, or else the prediction.
    std::optional<int> target;
    std::shared_ptr<const Image> mask;

    bool operator==(const CurveSubject&) const = default;
};

inline std::string_view nameOf(Curve::Measure measure) {
    constexpr std::string_view names[] = {"accuracy", "agreement", "probability", "success"};
    return names[static_cast<size_t>(measure)];
}

template <class Io>
void storedKeys(Io& io, CurvePoint& point) {
    io("x", point.x);
    io("value", point.value);
    storedKeys(io, point.band);
    io("std", point.deviation);
    io("trials", point.trials);
    io("heads", point.heads);
    io("tensors_changed", point.change.tensors);
    io("weights_changed", point.change.weights);
    io("relative_change", point.change.relative);
    storeScores(io, "sample_scores", point.scores);
}

template <class Io>
void storedKeys(Io& io, Rival& rival) {
    io("index", rival.index);
    io("probabilities", rival.probabilities);
}

template <class Io>
void storedKeys(Io& io, Curve& curve) {
    storeProgress(io, curve);
    io("measure", Named<Curve::Measure>{curve.measure, {"accuracy", "agreement", "probability", "success"}});
    io("samples", curve.samples);
    io("clean", curve.clean);
    io("label", curve.label);
    io("points", curve.points);
    io("rivals", curve.rivals);
    io("breaking_eps", curve.breaking);
}

} // namespace jostle
