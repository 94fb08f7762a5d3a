#include "noise/noise.h"

#include "core/error.h"
#include "core/kernels.h"
#include "core/parallel.h"
#include "core/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {

const std::vector<NoiseModel>& allNoiseModels() {
    static const std::vector<NoiseModel> models = {gaussianNoise()};
    return models;
}

const NoiseModel& noiseModelNamed(std::string_view name) {
    std::vector<std::string> names;
    for (const NoiseModel& model : allNoiseModels()) {
        if (model.name == name)
            return model;
        names.push_back(model.name);
    }
    refuse("There is no noise \"{}\". Choose from: {}.", name, join(names));
}

SettingValues NoiseChoice::allSettings() const {
    const NoiseModel& model = noiseModelNamed(name);
    return completeSettings(model.settings, settings, model.title + " noise");
}

std::vector<size_t> NoiseChoice::select(const Graph& graph) const {
    const auto matches = [](const std::string& pattern, const WeightInfo& weight) {
        return matchesGlob(pattern, weight.name);
    };
    for (const std::string& pattern : tensors) {
        std::vector<std::string> names;
        for (const WeightInfo& weight : graph.weights)
            if (!matches(pattern, weight))
                names.push_back(weight.name);
        if (names.size() == graph.weights.size())
            refuse("No tensor matches \"{}\". The model has: {}.", pattern, joinSome(names, 6));
    }
    std::vector<size_t> chosen;
    for (size_t index = 0; index < graph.weights.size(); ++index) {
        const WeightInfo& weight = graph.weights[index];
        if (tensors.empty() ? weight.role == Role::Kernel
                            : std::ranges::any_of(tensors, [&](const std::string& pattern) {
                                  return matches(pattern, weight);
                              }))
            chosen.push_back(index);
    }
    if (chosen.empty())
        refuse("The model has no convolution or dense weights. Name the tensors to perturb.");
    return chosen;
}

NoiseTrial::NoiseTrial(const Graph& graph, WeightSet weights, const NoiseChoice& choice, uint64_t seed,
                       uint64_t trial)
    : weights_(std::move(weights)) {
    const SettingValues settings = choice.allSettings();
    const RandomKey key = RandomKey(seed).with("noise").with(trial);
    for (const size_t index : choice.select(graph))
        draws_.emplace_back(index, noiseModelNamed(choice.name)
                                       .draw(weights_[index], key.with(graph.weights[index].name), settings));
    // The largest first, so that threads finish together.
    std::ranges::stable_sort(draws_, std::greater(),
                             [&](const auto& draw) { return weights_[draw.first]->values.size(); });
}

WeightSet NoiseTrial::at(double level, int threads) const {
    WeightSet weights = weights_;
    forEachUnit(level == 0 ? 0 : draws_.size(), threads, [&](size_t unit, size_t) {
        weights[draws_[unit].first] = std::make_shared<const Tensor>(draws_[unit].second(level));
    });
    return weights;
}

WeightChange measureChange(const WeightSet& before, const WeightSet& after) {
    WeightChange change;
    double signal = 0;
    double noise = 0;
    for (size_t i = 0; i < before.size(); ++i) {
        if (before[i] == after[i])
            continue;
        const kernels::Difference difference = kernels::difference(before[i]->values, after[i]->values);
        change.tensors += difference.count > 0 ? 1 : 0;
        change.weights += difference.count;
        signal += kernels::sumOfSquares(before[i]->values);
        noise += difference.sumOfSquares;
    }
    change.relative = signal > 0 ? std::sqrt(noise / signal) : 0;
    return change;
}

void checkNoiseLevel(double level) {
    constexpr double largest = 1e9;
    if (level < 0 || level > largest)
        refuse("The noise level {:g} is {}.", level, level < 0 ? "negative" : "too large");
}

} // namespace jostle
