#include "io/text.h"
#include "presenters/accuracy_maps.h"

#include <cmath>

namespace jostle {
namespace {

QString describeLandscape(const Study& study, const LandscapeRequest& request, const Landscape& landscape) {
    return qt(fmt::format("{} · draw {} · {}",
                          request.tensors.empty() ? "All kernels" : joinSome(request.tensors, 2),
                          request.trial, counted(landscape.samples, study.samples.noun())));
}

QString stepText(double step) {
    return QString::number(step, 'g', 2);
}

HeatMap landscapeMap(const Study& study, const LandscapeRequest& request, const Landscape& landscape) {
    HeatMap map{"Loss over two directions", describeLandscape(study, request, landscape), "Second direction",
                "First direction"};
    double least = INFINITY;
    double most = 0;
    for (const auto& point : landscape.points) {
        if (point && std::isfinite(point->loss)) {
            least = std::min(least, std::max(point->loss, 1e-9));
            most = std::max(most, point->loss);
        }
    }
    if (most == 0)
        return map;
    map.lowLabel = QString::number(least, 'g', 3);
    map.highLabel = QString::number(most, 'g', 3);
    map.scaleTitle = "Loss";
    map.scaleNote = "The colours follow the logarithm of the loss. Both axes are steps, as a share of each "
                    "filter's length.";
    for (const double step : landscape.steps) {
        map.columns << stepText(step);
        map.rows.prepend(stepText(step));
    }
    const size_t side = landscape.steps.size();
    for (size_t row = side; row-- > 0;) {
        for (size_t column = 0; column < side; ++column) {
            HeatMap::Cell& cell = map.cells.emplace_back();
            // The colours go by the logarithm, or the bottom of the basin would look flat.
            if (const auto& point = landscape.points[row * side + column])
                cell = {std::log(point->loss / least) / std::log(most / least + 1e-9),
                        QString::number(point->loss, 'g', 3),
                        QString("At %1, %2: loss %3, accuracy %4")
                            .arg(stepText(landscape.steps[column]), stepText(landscape.steps[row]),
                                 QString::number(point->loss, 'g', 4), formatShare(point->accuracy))};
        }
    }
    return map;
}

/// Plots the cuts through the loaded model, along each direction.
Plot landscapePlot(const Study& study, const LandscapeRequest& request, const Landscape& landscape) {
    Plot plot{"Loss along a direction", describeLandscape(study, request, landscape),
              "The step, as a share of each filter's length",
              Axis::through({-request.span, -request.span / 2, request.span / 2, request.span}, stepText)};
    plot.yTitle = "Loss";
    plot.notes = {{MarkNote::Mark::Cursor, "cursor", "Upright line: the step that you picked"}};
    const size_t side = landscape.steps.size();
    double most = 0;
    for (size_t direction = 0; direction < (request.twoDimensions ? 2 : 1) && side > 0; ++direction) {
        Series& series =
            plot.series.emplace_back(Series{direction == 0 ? "First direction" : "Second direction", {}});
        for (size_t i = 0; i < side; ++i) {
            const size_t place = direction == 0 ? landscape.rows() / 2 * side + i : i * side + side / 2;
            if (const auto& point = landscape.points[place]) {
                series.curve.points.push_back({landscape.steps[i], point->loss, {point->loss, point->loss}});
                most = std::isfinite(point->loss) ? std::max(most, point->loss) : most;
            }
        }
    }
    const double quarter = std::max(most, 1e-9) / 4;
    const double power = std::pow(10, std::floor(std::log10(quarter)));
    plot.top = 4 * power * std::ceil(quarter / power);
    return plot;
}

} // namespace

Charts chartsOf(const Scene& scene, const Run<LandscapeKind>& run) {
    const Plot cuts = landscapePlot(scene.study, run.request, run.resultSoFar());
    if (!run.request.twoDimensions)
        return {cuts};
    return {landscapeMap(scene.study, run.request, run.resultSoFar()), cuts};
}

Summary summaryOf(const Scene& scene, const Run<LandscapeKind>& run) {
    Summary summary{.title = "Loss landscape",
                    .subtitle = describeLandscape(scene.study, run.request, *run.result)};
    if (run.request.twoDimensions)
        summary.roundedTable = textsOf(landscapeMap(scene.study, run.request, *run.result), "y \\ x");
    return summary;
}

} // namespace jostle
