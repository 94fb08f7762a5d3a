#include "noise/noise.h"

#include "core/error.h"
#include "core/kernels.h"
#include "core/text.h"
#include "core/threads.h"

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
}

WeightSet NoiseTrial::at(double level) const {
    WeightSet weights = weights_;
    forEachOnTeam(level == 0 ? 0 : draws_.size(), [&](size_t index) {
        // The last layers are the largest, and threads finish together if those go first.
        const auto& [tensor, draw] = draws_[draws_.size() - 1 - index];
        weights[tensor] = std::make_shared<const Tensor>(draw(level));
    });
    return weights;
}

WeightChange measureChange(const WeightSet& before, const WeightSet& after) {
    std::vector<std::pair<kernels::Difference, double>> parts(before.size());
    forEachOnTeam(parts.size(), [&](size_t index) {
        if (const size_t i = parts.size() - 1 - index; before[i] != after[i])
            parts[i] = {kernels::difference(before[i]->values, after[i]->values),
                        kernels::sumOfSquares(before[i]->values)};
    });
    WeightChange change;
    double signal = 0;
    double noise = 0;
    for (const auto& [difference, squares] : parts) {
        change.tensors += difference.count > 0 ? 1 : 0;
        change.weights += difference.count;
        signal += squares;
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
