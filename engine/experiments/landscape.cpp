#include "experiments/landscape.h"

#include "experiments/weight_sweep.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <numeric>

namespace jostle {

Tensor filterNormalisedDirection(const Tensor& tensor, size_t filterAxis, const RandomKey& key) {
    Tensor direction = Tensor::filled(tensor.shape, 0);
    key.fillNormal(direction.values);
    const bool whole = tensor.shape.size() < 2;
    const auto filters = static_cast<size_t>(whole ? 1 : tensor.shape[filterAxis]);
    const auto stride = static_cast<size_t>(whole ? 1 : rowMajorStrides(tensor.shape)[filterAxis]);
    std::vector<double> wanted(filters, 0);
    std::vector<double> drawn(filters, 0);
    for (size_t i = 0; i < tensor.values.size(); ++i) {
        wanted[i / stride % filters] += std::pow(tensor.values[i], 2);
        drawn[i / stride % filters] += std::pow(direction.values[i], 2);
    }
    for (size_t i = 0; i < tensor.values.size(); ++i)
        direction.values[i] *= static_cast<float>(
            std::sqrt(wanted[i / stride % filters] / (drawn[i / stride % filters] + 1e-30)));
    return direction;
}

Landscape lossLandscape(const Study& study, const LandscapeRequest& request, const Control& control,
                        const Observer<Landscape>& observer) {
    study.requireClasses();
    if (request.points % 2 == 0 || request.points < 3)
        refuse("A landscape needs an odd number of points, 3 or more, so that the middle one is the loaded "
               "model.");
    if (!(request.span > 0))
        refuse("A landscape's span must be above 0.");
    const Network& network = study.network();
    std::map<size_t, std::vector<Tensor>> directions;
    for (const size_t index : NoiseChoice{.tensors = request.tensors}.select(network.graph()))
        for (uint64_t axis = 0; axis < (request.twoDimensions ? 2 : 1); ++axis)
            directions[index].push_back(
                filterNormalisedDirection(*network.weights()[index], filterAxisOf(network.graph(), index),
                                          RandomKey(request.seed)
                                              .with("landscape")
                                              .with(request.trial)
                                              .with(axis)
                                              .with(network.graph().weights[index].name)));

    const size_t side = request.points;
    const auto half = static_cast<double>(side - 1) / 2;
    std::vector<double> steps;
    steps.reserve(side);
    for (size_t i = 0; i < side; ++i)
        steps.push_back(request.span * (static_cast<double>(i) - half) / half);
    const auto stepsAt = [&](size_t place) {
        return std::array{steps[place % side], request.twoDimensions ? steps[place / side] : 0};
    };
    // The two cuts through the middle come first.
    std::vector<size_t> places(request.twoDimensions ? side * side : side);
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_partition(places,
                                  [&](size_t place) { return stepsAt(place)[0] * stepsAt(place)[1] == 0; });

    WeightSweep sweep(study, places.size(), {}, control);
    const auto make = [&](size_t set, size_t) {
        WeightSet weights = network.weights();
        for (const auto& [index, own] : directions) {
            Tensor moved = *weights[index];
            for (size_t axis = 0; axis < own.size(); ++axis)
                kernels::addScaled(moved.values, static_cast<float>(stepsAt(places[set])[axis]),
                                   own[axis].values, moved.values);
            weights[index] = std::make_shared<const Tensor>(std::move(moved));
        }
        return weights;
    };
    const auto snapshot = [&] {
        Landscape landscape{steps, std::vector<std::optional<Landscape::Point>>(places.size()),
                            sweep.samples(), sweep.done()};
        for (size_t set = 0; set < places.size(); ++set) {
            const Tally& tally = sweep.tally(set);
            if (const auto count = static_cast<double>(tally.counts[study.headIndex]); count > 0)
                landscape.points[places[set]] = {tally.notFinite > 0 ? INFINITY : tally.loss / count,
                                                 tally.sums[study.headIndex] / count};
        }
        return landscape;
    };
    Reporter<Landscape> reporter(observer, snapshot);
    reporter.during([&] { sweep.run(make, request.quickStart, [&] { reporter.progress(); }); });
    Landscape landscape = snapshot();
    landscape.done = 1;
    landscape.warnings = sweep.warnings();
    return landscape;
}

} // namespace jostle
