#pragma once

#include "noise/noise.h"
#include "study/study.h"

namespace jostle {

constexpr size_t defaultTrials = 10;
constexpr size_t mostTrials = 100000;

/// One trial of any noise model on a study's weights. One thread uses it at a time.
class Perturber {
public:
    /// `study` must outlive it.
    Perturber(const Study& study, const NoiseChoice& choice, uint64_t seed, uint64_t trial, int threads = 1);

    bool isFor(const NoiseChoice& choice, uint64_t seed, uint64_t trial) const;
    /// Level 0 is Off: the very tensors that were loaded. `onStep` may throw to stop a slow one.
    WeightSet at(double level, const std::function<void(double done)>& onStep = [](double) {});

private:
    WeightSet ascend(double level, const std::function<void(double)>& onStep);
    void chooseSamples();

    const Study& study_;
    NoiseChoice choice_;
    uint64_t seed_;
    uint64_t trial_;
    int threads_;
    std::optional<NoiseTrial> draw_;
    std::optional<Session> session_;
    std::vector<std::pair<size_t, int>> samples_; ///< Each sample is paired with its class.
};

Warning overflowWarning(size_t predictions);

} // namespace jostle
