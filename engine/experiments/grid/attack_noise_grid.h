#pragma once

#include "experiments/common/accuracy_map.h"

namespace jostle {

struct GridRequest {
    AttackChoice attack;
    std::vector<double> eps;
    NoiseChoice noise;
    std::vector<double> levels;
    size_t trials = defaultTrials;
    bool attackerSeesNoise = false;
    uint64_t seed = 0;

    bool operator==(const GridRequest&) const = default;
};

Fields fieldsOf(GridRequest& request);

/// The map has a row for each ε. A cell is the share of samples that the noisy model gets right both before
/// and after the attack.
AccuracyMap attackNoiseGrid(const Study& study, const GridRequest& request, const Control& control = {},
                            const Observer<AccuracyMap>& observer = {});

struct GridKind : KindDefaults {
    using Request = GridRequest;
    using Result = AccuracyMap;
    static constexpr std::string_view name = "grid";
    static constexpr std::string_view title = "ε × noise";
    static constexpr std::string_view help = "Measure accuracy under an attack and weight noise at once";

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
