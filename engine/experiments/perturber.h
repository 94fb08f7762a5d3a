#pragma once

#include "experiments/study.h"
#include "noise/noise.h"

namespace jostle {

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
    std::vector<std::pair<size_t, int>> samples_; ///< With their classes.
};

/// Refuses bad settings, patterns, levels and numbers of trials, before any work.
void checkNoise(const Study& study, const NoiseChoice& noise, std::span<const double> levels,
                size_t trials = 1);

/// Refuses a path that `saveModel` can't or mustn't write.
void checkModelPath(const Study& study, const std::string& path);
/// As ONNX, with the study's preprocessing and class names in the metadata.
void saveModel(const Study& study, const WeightSet& weights, const std::string& path);

Warning overflowWarning(size_t predictions);

} // namespace jostle
