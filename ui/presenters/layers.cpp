#include "figures/bars.h"
#include "figures/sweep_axes.h"
#include "io/text.h"
#include "presenters/accuracy_maps.h"

#include <QPainter>

namespace jostle {
namespace {

HeatMap layerMap(const Study& study, const LayerRequest& request, const AccuracyMap& result) {
    QStringList rows;
    for (const std::string& name :
         result.isEmpty() ? std::vector<std::string>() : tensorNames(study, request.noise))
        rows << qt(name);
    HeatMap map = levelMap(study, request.noise, request.levels, rows, result);
    map.title = measureTitle(study) + " with one tensor perturbed";
    map.rowTitle = "Tensor";
    map.subtitle = qt(fmt::format(
        "{}, {} · {}", NoiseChoice{request.noise.name, request.noise.settings}.title(),
        describeTrials(request.noise, request.trials), counted(result.samples, study.samples.noun())));
    return map;
}

Figure layerBarsFigure(const HeatMap& layers, const AccuracyMap& map, size_t column) {
    constexpr int pitch = 20;
    const QSize size(640, 64 + pitch * static_cast<int>(layers.rows.size()));
    const auto paint = [=](QPainter& painter, const QRectF& frame) {
        const double step = (frame.height() - 16) / static_cast<double>(layers.rows.size());
        QRectF place(frame.left() + 7, frame.top() + 8, frame.width() - 14, step - 2);
        for (const size_t row : rankRows(map, column)) {
            const auto& cell = map.at(row, column);
            paintLossBar(painter, place, layers.rows[static_cast<qsizetype>(row)], cell ? map.clean : 0,
                         cell ? cell->mean : 0, describeCell(cell), Theme());
            place.translate(0, step);
        }
    };
    return {.size = size,
            .paint = paint,
            .title = layers.title + " at " + layers.columns[static_cast<qsizetype>(column)],
            .subtitle = layers.subtitle};
}

} // namespace

Charts chartsOf(const Scene& scene, const Run<LayersKind>& run) {
    const AccuracyMap& result = run.resultSoFar();
    const HeatMap map = layerMap(scene.study, run.request, result);
    // A single level reads better as ranked bars.
    if (result.columns == 1)
        return {layerBarsFigure(map, result, 0), map};
    return {map};
}

Summary summaryOf(const Scene& scene, const Run<LayersKind>& run) {
    const AccuracyMap& result = *run.result;
    const HeatMap map = layerMap(scene.study, run.request, result);
    const Table byRow = textsOf(map, "tensor");
    Table ranked{byRow[0]};
    for (const size_t row : rankRows(result, result.columns - 1))
        ranked.push_back(byRow[row + 1]);
    return {.title = map.title,
            .subtitle = map.subtitle,
            .lines = {qt(fmt::format("Without noise: {}.", percent(result.clean)))},
            .roundedTable = ranked};
}

} // namespace jostle
