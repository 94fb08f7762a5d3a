#pragma once

#include "document/live_experiment.h"

#include <deque>

#include <QTimer>

namespace jostle {

/// An accuracy, or for one image the probability of its class.
struct Score {
    double value = 0;
    /// This is 0 for an estimate from a curve's neighbouring points, which stands in during a drag.
    size_t samples = 0;
};

/// Returns nothing if the curve has no point at `x`.
std::optional<Score> scoreAt(const Curve& curve, double x);

/// Measures the accuracy exactly where the sliders stand, while it is watched. A value that the slider's
/// curve has is taken from that curve.
class LiveAnswer : public LiveJob {
    Q_OBJECT

public:
    /// `Attack` stands for the image's slider, which may have a corruption instead.
    enum class Under { Attack, Noise, Both };

    /// `curve` is the one along this answer's slider, or null for `Both`. The image's slider has a second.
    LiveAnswer(Document& document, Under under, const LiveExperiment* curve,
               const LiveExperiment* corruptionCurve = nullptr);

    Under under() const { return under_; }
    /// Whether it is watched, and its sliders are off zero.
    bool applies() const { return wanted_.has_value(); }
    /// Returns nothing while not even an estimate is known.
    std::optional<Score> score() const;

    double done() const override;
    QString progressText() const override;
    Warnings warnings() const override { return {}; }
    void restart() override;

private:
    void refresh() override;
    void reopened(bool sameFiles) override;
    std::optional<AnyRun> requestOfView() const;
    bool isOfCorruption() const;
    double sliderValue() const;
    const Curve& curveSoFar() const;
    const std::vector<double>* pointsOfCurve() const;
    const Experiment* measured() const;
    void keep(Experiment result);

    const Under under_;
    const LiveExperiment* curve_;
    const LiveExperiment* corruptionCurve_;
    std::optional<Experiment> wanted_;
    std::deque<Experiment> results_;
    QTimer rest_;
};

} // namespace jostle
