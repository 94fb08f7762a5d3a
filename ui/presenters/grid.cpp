#include "figures/sweep_axes.h"
#include "io/text.h"
#include "presenters/accuracy_maps.h"

namespace jostle {
namespace {

HeatMap gridMap(const Study& study, const GridRequest& request, const AccuracyMap& result) {
    QStringList rows;
    for (const double eps : request.eps)
        rows << qt(request.attack.norm->format(eps));
    HeatMap map = levelMap(study, request.noise, request.levels, rows, result);
    map.title = QString("%1 when the attacker sees the %2 weights")
                    .arg(measureTitle(study), request.attackerSeesNoise ? "noisy" : "original");
    map.subtitle = qt(fmt::format("{} · {}, {} · {}", request.attack.title(), request.noise.title(),
                                  describeTrials(request.noise, request.trials),
                                  counted(result.samples, study.samples.noun())));
    map.rowTitle = "ε: the size of the attack";
    return map;
}

} // namespace

Charts chartsOf(const Scene& scene, const Run<GridKind>& run) {
    return {gridMap(scene.study, run.request, run.resultSoFar())};
}

Summary summaryOf(const Scene& scene, const Run<GridKind>& run) {
    const HeatMap map = gridMap(scene.study, run.request, *run.result);
    return {.title = map.title, .subtitle = map.subtitle, .roundedTable = textsOf(map, "eps \\ level")};
}

} // namespace jostle
