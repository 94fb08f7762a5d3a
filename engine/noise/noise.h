#pragma once

#include "graph/graph.h"
#include "noise/noise_model.h"

#include <functional>

namespace jostle {

/// A noise model as the user has set it up.
struct NoiseChoice {
    std::string name = "gaussian";
    SettingValues settings;
    std::vector<std::string> tensors; ///< Names, globs, or "role:bias" and the like. With none, the kernels.

    const NoiseModel& model() const { return noiseModelNamed(name); }
    SettingValues allSettings() const;
    /// "Bit flips, stored as fp16 on conv1.*"
    std::string title() const;
    /// One, if the noise is not random.
    size_t distinctTrials(size_t trials) const { return model().isRandom ? trials : 1; }

    /// Indices into the graph's weights. Refuses a pattern that matches nothing.
    std::vector<size_t> select(const Graph& graph) const;

    bool operator==(const NoiseChoice&) const = default;
};

/// The draws of one trial, keyed by seed, trial and tensor name.
class NoiseTrial {
public:
    NoiseTrial(const Graph& graph, WeightSet weights, const NoiseChoice& choice, uint64_t seed,
               uint64_t trial);

    /// Level 0 is Off: the very tensors that were loaded.
    WeightSet at(double level) const;

private:
    WeightSet weights_;
    std::vector<std::pair<size_t, TensorNoise>> draws_;
};

struct WeightChange {
    size_t tensors = 0;
    size_t weights = 0;
    double relative = 0; ///< The change's norm over that of the changed tensors.

    /// The signal-to-noise ratio in dB, which is infinite if nothing changed.
    double snr() const;
    /// Short of this, activations stay far from a float's limits.
    bool mayOverflow() const { return !(relative < 3); }
};

WeightChange measureChange(const WeightSet& before, const WeightSet& after);

} // namespace jostle
