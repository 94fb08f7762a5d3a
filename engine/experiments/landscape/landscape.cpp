#include "experiments/landscape/landscape.h"

#include "experiments/common/shared_fields.h"
#include "experiments/common/weight_sweep.h"
#include "kernels/kernels.h"
#include "ops/roles.h"
#include "settings/stored_json.h"

#include <algorithm>
#include <numeric>

namespace jostle {

namespace {

constexpr double largestSpan = 1e3;

/// Says how far a landscape should reach, from the scale of Gaussian noise on the same tensors.
double spanFor(const Scale& gaussian) {
    return roundToDigits(std::min(gaussian.largest() / 2, 1.0), 1);
}

} // namespace

Fields fieldsOf(LandscapeRequest& request) {
    const auto suggestSpan = [&request](const Study& study, const Control& control) {
        request.span = spanFor(suggestNoiseScale(study, {.tensors = request.tensors}, control));
    };
    const auto echoDimensions = [&request](Json& settings) {
        settings["dimensions"] = request.twoDimensions ? 2 : 1;
    };
    Field trial = trialField(request.trial);
    trial.heading.clear();
    return underHeading("Landscape",
                        {tensorsField(request.tensors),
                         field(request.span, {.key = "span",
                                              .help = "The longest step, as a share of each filter's length.",
                                              .minimum = 1e-9,
                                              .maximum = largestSpan,
                                              .suggest = suggestSpan}),
                         field(request.points, {.key = "points",
                                                .help = "The odd number of points along each direction.",
                                                .minimum = 3,
                                                .maximum = 1001}),
                         field(request.twoDimensions, {.key = "two_dimensions",
                                                       .flag = "dimensions",
                                                       .help = "The number of directions.",
                                                       .choices = {"1", "2"},
                                                       .echo = echoDimensions}),
                         seedField(request.seed), trial,
                         storedField(request.quickStart, {.key = "quick_start"})});
}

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
    LandscapeKind::validate(study, request);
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

std::optional<LandscapeRequest> LandscapeKind::requestFor(const Study& /*study*/, const View& view,
                                                          const Ranges& ranges) {
    if (!ranges.suggestedNoise)
        return std::nullopt;
    const ComparisonRequest& shown = view.comparison;
    const bool isGaussian = shown.noise.name == NoiseChoice().name;
    return Request{.tensors = shown.noise.tensors,
                   .span = spanFor(isGaussian ? *ranges.suggestedNoise : ranges.gaussian),
                   .seed = shown.seed,
                   .trial = shown.trial,
                   .quickStart = true};
}

void LandscapeKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    if (request.points % 2 == 0 || request.points < 3)
        refuse("A landscape needs an odd number of points, 3 or more, so that the middle one is the loaded "
               "model.");
}

void LandscapeKind::validateResult(const Study& /*study*/, const Request& request,
                                   const Landscape& landscape) {
    const size_t rows = request.twoDimensions ? request.points : 1;
    requireFit(!landscape.isEmpty() && landscape.steps.size() == request.points, "landscape");
    requireFit(landscape.points.size() == rows * request.points, "landscape");
    for (const double step : landscape.steps)
        requireFit(std::abs(step) <= largestSpan, "landscape");
}

Landscape LandscapeKind::compute(const Study& study, const Request& request, const RunContext& context,
                                 const Observer<Landscape>& observer) {
    return lossLandscape(study, request, context.control, observer);
}

Table LandscapeKind::table(const Study& /*study*/, const Request& /*request*/, const Landscape& landscape) {
    Table table{{"x", "y", "loss", "accuracy"}};
    for (size_t place = 0; place < landscape.points.size(); ++place) {
        if (const auto& point = landscape.points[place]) {
            auto& row = table.emplace_back();
            for (const double value :
                 {landscape.xOf(place), landscape.yOf(place), point->loss, point->accuracy})
                row.push_back(fmt::format("{:.6g}", value));
        }
    }
    return table;
}

Json LandscapeKind::json(const Study& /*study*/, const Request& /*request*/, const Landscape& landscape) {
    Json json = {{"samples", landscape.samples}, {"points", Json::array()}};
    for (size_t place = 0; place < landscape.points.size(); ++place)
        if (const auto& point = landscape.points[place])
            json["points"].push_back({{"x", landscape.xOf(place)},
                                      {"y", landscape.yOf(place)},
                                      {"loss", point->loss},
                                      {"accuracy", point->accuracy}});
    return json;
}

ComparedNumbers LandscapeKind::numbers(const Landscape& landscape) {
    ComparedNumbers numbers;
    for (const auto& point : landscape.points) {
        const Landscape::Point measured = point.value_or(Landscape::Point{NAN, NAN});
        numbers.values.insert(numbers.values.end(), {measured.loss, measured.accuracy});
    }
    return numbers;
}

} // namespace jostle
