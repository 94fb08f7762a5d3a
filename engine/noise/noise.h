#pragma once

#include "core/random.h"
#include "core/settings.h"
#include "graph/graph.h"

#include <functional>

namespace jostle {

/// One random draw for one tensor, which gives the perturbed tensor at any level.
using TensorNoise = std::function<Tensor(double level)>;

struct NoiseModel {
    std::string name;
    std::string title;
    std::string help;
    std::vector<Setting> settings;
    TensorNoise (*draw)(const TensorPtr& tensor, const RandomKey& key, const SettingValues& settings);
};

const std::vector<NoiseModel>& allNoiseModels();
const NoiseModel& noiseModelNamed(std::string_view name);

/// A noise model as the user has set it up.
struct NoiseChoice {
    std::string name = "gaussian";
    SettingValues settings;
    std::vector<std::string> tensors; ///< Globs. With none, the kernels.

    SettingValues allSettings() const;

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
};

WeightChange measureChange(const WeightSet& before, const WeightSet& after);

void checkNoiseLevel(double level);

NoiseModel gaussianNoise();

} // namespace jostle
