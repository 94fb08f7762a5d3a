#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/layers/layer_sensitivity.h"

#include <algorithm>
#include <numeric>

namespace jostle {
namespace {

/// Returns a few levels for one tensor alone, which bears more noise than all of them together.
std::vector<double> levelsForLayers(const NoiseChoice& noise, const Scale& scale) {
    constexpr size_t count = 6;
    const ptrdiff_t mildest = std::max<ptrdiff_t>(std::ssize(scale.grid) / 3, 1);
    std::vector<double> levels(scale.grid.begin() + mildest, scale.grid.end());
    const bool isEstimated = noise.model().unit.grid.empty();
    if (isEstimated)
        levels.insert(levels.end(),
                      {roundToDigits(2 * scale.largest(), 1), roundToDigits(4 * scale.largest(), 1)});
    return thinned(levels, count);
}

} // namespace

Fields fieldsOf(LayerRequest& request) {
    const auto suggestLevel = [&request](const Study& study, const Control& control) {
        const std::vector<double> levels =
            levelsForLayers(request.noise, suggestNoiseScale(study, request.noise, control));
        return std::vector{levels[levels.size() * 2 / 3]};
    };
    return joined({noiseFields(request.noise),
                   {levelsField(request.levels, request.noise, suggestLevel), trialsField(request.trials),
                    seedField(request.seed)}});
}

std::vector<std::string> tensorNames(const Study& study, const NoiseChoice& noise) {
    const Graph& graph = study.network().graph();
    std::vector<std::string> names;
    for (const size_t index : noise.select(graph))
        names.push_back(graph.weights[index].name);
    return names;
}

std::vector<size_t> rankRows(const AccuracyMap& map, size_t column) {
    constexpr double notMeasured = 2;
    std::vector<size_t> rows(map.cells.empty() ? 0 : map.cells.size() / map.columns);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](size_t row) {
        const std::optional<Spread>& cell = map.at(row, column);
        return cell ? cell->mean : notMeasured;
    });
    return rows;
}

std::optional<LayerRequest> LayersKind::requestFor(const Study& /*study*/, const View& view,
                                                   const Ranges& ranges) {
    if (!ranges.suggestedNoise)
        return std::nullopt;
    const ComparisonRequest& shown = view.comparison;
    return Request{shown.noise, levelsForLayers(shown.noise, *ranges.suggestedNoise), view.mapTrials,
                   shown.seed};
}

void LayersKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    validateNoise(study, request.noise, request.levels, request.trials);
}

void LayersKind::validateResult(const Study& study, const Request& request, const AccuracyMap& map) {
    validateMap(map, tensorNames(study, request.noise).size(), request.levels.size());
}

AccuracyMap LayersKind::compute(const Study& study, const Request& request, const RunContext& context,
                                const Observer<AccuracyMap>& observer) {
    return layerSensitivity(study, request, context.control, observer);
}

Table LayersKind::table(const Study& study, const Request& request, const AccuracyMap& map) {
    return mapTable(map, "name", tensorNames(study, request.noise), request.levels);
}

Json LayersKind::json(const Study& study, const Request& request, const AccuracyMap& map) {
    Json json = mapJson(study, map);
    const std::vector<std::string> names = tensorNames(study, request.noise);
    const size_t lastColumn = map.columns - 1;
    const std::vector<size_t> ranking = rankRows(map, lastColumn);
    for (size_t row = 0; row < names.size(); ++row) {
        Json tensor = {{"name", names[row]}, {"rank", std::ranges::find(ranking, row) - ranking.begin() + 1}};
        tensor.update(cellJson(map.at(row, lastColumn)));
        for (size_t column = 0; column < map.columns; ++column) {
            Json point = {{"level", plainLevel(request.levels[column])}};
            point.update(cellJson(map.at(row, column)));
            tensor["points"].push_back(point);
        }
        json["tensors"].push_back(tensor);
    }
    return json;
}

} // namespace jostle
