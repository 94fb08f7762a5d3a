#include "figures/sweep_axes.h"
#include "io/text.h"
#include "noise/number_format.h"
#include "presenters/accuracy_maps.h"

namespace jostle {
namespace {

/// Returns a text such as "15 sign · 14–10 exponent · 9–0 mantissa".
QString describeBitRoles(NumberFormat format, const std::vector<int>& bits) {
    QStringList parts;
    for (auto first = bits.begin(); first != bits.end();) {
        const std::string_view role = roleOfBit(format, *first);
        const auto end =
            std::find_if(first, bits.end(), [&](int bit) { return roleOfBit(format, bit) != role; });
        if (end == first + 1)
            parts << qt(fmt::format("{} {}", *first, role));
        else
            parts << qt(fmt::format("{}–{} {}", *first, *(end - 1), role));
        first = end;
    }
    return parts.join(" · ");
}

HeatMap bitPositionMap(const Study& study, const Run<BitMapKind>& run) {
    const BitMapRequest& request = run.request;
    const AccuracyMap& result = run.resultSoFar();
    const NumberFormat format = formatIn(request.noise.settings);
    const std::vector<int> bits = mappedBits(request);
    QStringList rows;
    if (!result.isEmpty())
        for (const std::string& name : tensorNames(study, request.noise))
            rows << qt(name);
    QStringList columns;
    for (const int bit : bits)
        columns << QString::number(bit);

    HeatMap map = accuracyHeatMap(study, rows, columns, "bit ", result);
    map.title = measureTitle(study) + " with faults in one bit of one tensor";
    map.rowTitle = "Tensor";
    map.columnTitle = qt("Bit of " + nameOf(format) + ": ") + describeBitRoles(format, bits);
    const LevelUnit& unit = request.noise.model().unit;
    map.subtitle = qt(
        fmt::format("{}, {} = {}, {} · {}", NoiseChoice{request.noise.name, request.noise.settings}.title(),
                    unit.symbol, unit.format(request.level), describeTrials(request.noise, request.trials),
                    counted(result.samples, study.samples.noun())));
    return map;
}

} // namespace

Charts chartsOf(const Scene& scene, const Run<BitMapKind>& run) {
    return {bitPositionMap(scene.study, run)};
}

Summary summaryOf(const Scene& scene, const Run<BitMapKind>& run) {
    const HeatMap map = bitPositionMap(scene.study, run);
    return {
        .title = map.title,
        .subtitle = map.subtitle,
        .lines = {qt(fmt::format("Without faults: {}.", percent(run.result->clean))), map.columnTitle + '.'},
        .roundedTable = textsOf(map, "tensor")};
}

} // namespace jostle
