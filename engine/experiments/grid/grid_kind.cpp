#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/grid/attack_noise_grid.h"

namespace jostle {
namespace {

/// By default, the map has this many values of ε and this many levels.
constexpr size_t gridSide = 8;

} // namespace

Fields fieldsOf(GridRequest& request) {
    const auto suggestEps = [&request](const Study& study, const Control& control) {
        return thinned(suggestEpsScales(study, control).of(request.attack.norm).grid, gridSide);
    };
    const auto suggestLevels = [&request](const Study& study, const Control& control) {
        return thinned(suggestNoiseScale(study, request.noise, control).grid, gridSide);
    };
    return joined({attackFields(request.attack),
                   {epsListField(request.eps, suggestEps)},
                   noiseFields(request.noise),
                   {levelsField(request.levels, request.noise, suggestLevels), trialsField(request.trials),
                    seedField(request.seed), attackerField(request.attackerSeesNoise)}});
}

std::optional<GridRequest> GridKind::requestFor(const Study& /*study*/, const View& view,
                                                const Ranges& ranges) {
    if (!ranges.suggestedNoise)
        return std::nullopt;
    const ComparisonRequest& shown = view.comparison;
    return Request{.attack = shown.attack,
                   .eps = thinned(ranges.eps.of(shown.attack.norm).grid, gridSide),
                   .noise = shown.noise,
                   .levels = thinned(ranges.suggestedNoise->grid, gridSide),
                   .trials = view.mapTrials,
                   .attackerSeesNoise = shown.attackerSeesNoise,
                   .seed = shown.seed};
}

void GridKind::validate(const Study& study, const Request& request) {
    validateAttack(study, request.attack, request.eps);
    validateNoise(study, request.noise, request.levels, request.trials);
}

void GridKind::validateResult(const Study& /*study*/, const Request& request, const AccuracyMap& map) {
    validateMap(map, request.eps.size(), request.levels.size());
}

AccuracyMap GridKind::compute(const Study& study, const Request& request, const RunContext& context,
                              const Observer<AccuracyMap>& observer) {
    return attackNoiseGrid(study, request, context.control, observer);
}

Table GridKind::table(const Study& /*study*/, const Request& request, const AccuracyMap& map) {
    std::vector<std::string> rows;
    rows.reserve(request.eps.size());
    for (const double eps : request.eps)
        rows.push_back(fmt::format("{}", eps));
    return mapTable(map, "eps", rows, request.levels);
}

Json GridKind::json(const Study& study, const Request& request, const AccuracyMap& map) {
    Json json = mapJson(study, map);
    for (size_t place = 0; place < map.cells.size(); ++place) {
        Json cell = {{"eps", request.eps[place / map.columns]},
                     {"level", plainLevel(request.levels[place % map.columns])}};
        cell.update(cellJson(map.cells[place]));
        json["cells"].push_back(cell);
    }
    return json;
}

} // namespace jostle
