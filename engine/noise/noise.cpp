#include "noise/noise.h"

#include "core/error.h"
#include "core/threads.h"
#include "graph/selection.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "noise/number_format.h"
#include "ops/roles.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {

std::string NoiseChoice::title() const {
    std::string text = model().title;
    for (const Setting& setting : model().settings)
        if (const double value = allSettings().at(setting.name);
            value != setting.defaultValue || setting.kind == Setting::Kind::Choice)
            text += fmt::format(", {} {}", lowerCase(setting.title), setting.describe(value));
    return tensors.empty() ? text : text + " on " + joinSome(tensors, 2);
}

int NoiseChoice::sinceVersion() const {
    int version = formatIn(settings) == NumberFormat::Bf16 ? 4 : model().sinceVersion;
    for (const Setting& setting : model().settings)
        if (valueOf(setting, settings) != setting.defaultValue)
            version = std::max(version, setting.sinceVersion);
    return version;
}

SettingValues NoiseChoice::allSettings() const {
    const NoiseModel& model = noiseModelNamed(name);
    return completeSettings(model.settings, settings, model.title + " noise");
}

std::vector<size_t> NoiseChoice::select(const Graph& graph) const {
    if (!tensors.empty())
        return selectWeights(graph, tensors);
    std::vector<size_t> chosen;
    for (size_t index = 0; index < graph.weights.size(); ++index)
        if (graph.weights[index].role == Role::Kernel)
            chosen.push_back(index);
    if (chosen.empty())
        refuse("The model has no convolution or dense weights. Name the tensors to perturb.");
    return chosen;
}

NoiseTrial::NoiseTrial(const Graph& graph, WeightSet weights, const NoiseChoice& choice, uint64_t seed,
                       uint64_t trial)
    : NoiseTrial(graph, std::move(weights), choice, RandomKey(seed).with("noise").with(trial)) {}

NoiseTrial::NoiseTrial(const Graph& graph, WeightSet weights, const NoiseChoice& choice, const RandomKey& key)
    : weights_(std::move(weights)) {
    const SettingValues settings = choice.allSettings();
    std::vector<size_t> starts{0};
    RandomKey sharedKey = key.with("shared");
    for (const size_t index : choice.select(graph)) {
        draws_.emplace_back(index, nullptr);
        starts.push_back(starts.back() + weights_[index]->values.size());
        sharedKey = sharedKey.with(graph.weights[index].name);
    }
    forEachOnTeam(draws_.size(), [&](size_t fromLast) {
        const size_t place = draws_.size() - 1 - fromLast;
        auto& [index, draw] = draws_[place];
        draw = choice.model().draw(
            weights_[index], key.with(graph.weights[index].name), settings,
            {filterAxisOf(graph, index), starts[place], starts.back() - starts[place + 1], sharedKey});
    });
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
    if (std::isnan(noise))
        change.relative = INFINITY;
    else if (noise != 0)
        change.relative = std::sqrt(noise / signal);
    return change;
}

double WeightChange::snr() const {
    return -20 * std::log10(relative);
}

} // namespace jostle
