#pragma once

#include "graph/graph.h"
#include "noise/noise_model.h"

#include <functional>

namespace jostle {

/// A noise model as the user has set it up.
struct NoiseChoice {
    std::string name = "gaussian";
    SettingValues settings;
    /// The tensors to perturb, as names, globs, or "role:bias" and the like. If empty, all kernels are.
    std::vector<std::string> tensors;

    const NoiseModel& model() const { return noiseModelNamed(name); }
    SettingValues allSettings() const;
    /// Describes the choice, as in "Bit flips, stored as fp16 on conv1.*".
    std::string title() const;
    /// Returns the oldest version of the experiment file that can hold it.
    int sinceVersion() const;
    /// How many of the trials differ from each other. That is one if the noise is not random.
    size_t distinctTrials(size_t trials) const { return model().isRandom ? trials : 1; }

    /// Returns the indices of the weights to perturb. Refuses a pattern that matches nothing.
    std::vector<size_t> select(const Graph& graph) const;

    bool operator==(const NoiseChoice&) const = default;
};

/// The draws of one trial, keyed by seed, trial and tensor name.
class NoiseTrial {
public:
    NoiseTrial(const Graph& graph, WeightSet weights, const NoiseChoice& choice, uint64_t seed,
               uint64_t trial);
    /// Draws with a key of the caller's, to which it adds each tensor's name.
    NoiseTrial(const Graph& graph, WeightSet weights, const NoiseChoice& choice, const RandomKey& key);

    /// The perturbed weights at `level`. Level 0 is Off, and gives the very tensors that were loaded.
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
    /// Whether the change is large enough to risk an overflow. After a smaller one, activations stay far from
    /// a float's limits.
    bool mayOverflow() const { return !(relative < 3); }
};

WeightChange measureChange(const WeightSet& before, const WeightSet& after);

} // namespace jostle
