#pragma once

#include "experiments/common/accuracy_map.h"

namespace jostle {

struct LayerRequest {
    NoiseChoice noise;
    std::vector<double> levels;
    size_t trials = defaultTrials;
    uint64_t seed = 0;

    bool operator==(const LayerRequest&) const = default;
};

Fields fieldsOf(LayerRequest& request);

/// One way to perturb a tensor.
struct MapColumn {
    NoiseChoice noise;
    double level = 0;
};

/// The map has a row for each tensor that the first column's noise chooses, which is perturbed alone. The
/// layers ahead of a tensor are not computed again for it.
AccuracyMap tensorMap(const Study& study, const std::vector<MapColumn>& columns, size_t trials, uint64_t seed,
                      const Control& control, const Observer<AccuracyMap>& observer);

/// Makes that map with a column for each level.
AccuracyMap layerSensitivity(const Study& study, const LayerRequest& request, const Control& control = {},
                             const Observer<AccuracyMap>& observer = {});

/// Returns the names of the map's rows.
std::vector<std::string> tensorNames(const Study& study, const NoiseChoice& noise);

/// Orders the rows from the lowest accuracy in one column up. Those that are not yet measured go last.
std::vector<size_t> rankRows(const AccuracyMap& map, size_t column);

struct LayersKind : KindDefaults {
    using Request = LayerRequest;
    using Result = AccuracyMap;
    static constexpr std::string_view name = "layers";
    static constexpr std::string_view title = "Layers";
    static constexpr std::string_view help = "Perturb each tensor alone, and rank them";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const AccuracyMap& map);
    static AccuracyMap compute(const Study& study, const Request& request, const RunContext& context,
                               const Observer<AccuracyMap>& observer);
    static Table table(const Study& study, const Request& request, const AccuracyMap& map);
    static Json json(const Study& study, const Request& request, const AccuracyMap& map);
    static ComparedNumbers numbers(const AccuracyMap& map) { return mapNumbers(map); }
};

} // namespace jostle
