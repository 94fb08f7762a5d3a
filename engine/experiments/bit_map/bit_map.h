#pragma once

#include "experiments/common/accuracy_map.h"

namespace jostle {

struct BitMapRequest {
    NoiseChoice noise{.name = "bitflip"};
    double level = 0.01;
    size_t trials = defaultTrials;
    uint64_t seed = 0;

    bool operator==(const BitMapRequest&) const = default;
};

Fields fieldsOf(BitMapRequest& request);

/// Returns the bit of each column of the map, from the most significant down.
std::vector<int> mappedBits(const BitMapRequest& request);

/// Each cell has faults in one bit position of one tensor, and in nothing else.
struct BitMapKind : KindDefaults {
    using Request = BitMapRequest;
    using Result = AccuracyMap;
    static constexpr std::string_view name = "bit-map";
    static constexpr std::string_view title = "Bit positions";
    static constexpr std::string_view help = "Let one bit position of one tensor fail at a time";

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
