#include "figures/weight_maps.h"

#include "experiments/scales.h"
#include "figures/bars.h"
#include "io/text.h"

#include <QPainter>
#include <numeric>

namespace jostle {
namespace {

HeatMap levelMap(const NoiseChoice& noise, const std::vector<double>& levels, QStringList rows,
                 const AccuracyMap& result) {
    const LevelUnit& unit = noise.model().unit;
    HeatMap map{
        .columnTitle = qt(unit.symbol + ": " + unit.meaning), .rows = std::move(rows), .lowLabel = "0%"};
    const double top = std::max(result.clean, 0.01);
    map.highLabel = formatShare(top);
    for (const double level : levels)
        map.columns << qt(unit.format(level));
    for (qsizetype place = 0; const std::optional<Spread>& cell : result.cells) {
        const QString detail = QString("%1 at %2: %3")
                                   .arg(map.rows[place / map.columns.size()],
                                        map.columns[place % map.columns.size()], describeCell(cell));
        map.cells.push_back({cell ? cell->mean / top : NAN,
                             cell ? QString::number(100 * cell->mean, 'f', 1) + '%' : "", detail});
        ++place;
    }
    return map;
}

QString measureOf(const Study& study) {
    return study.isLabelled() ? "Accuracy" : "Agreement";
}

Table tableOf(const std::string& rowName, const std::vector<std::string>& rows,
              const std::vector<double>& levels, const AccuracyMap& map) {
    Table table{{rowName, "level", "accuracy", "std"}};
    for (size_t place = 0; place < map.cells.size(); ++place)
        if (const auto& cell = map.cells[place]) {
            const double level = levels[place % map.columns];
            table.push_back({rows[place / map.columns], fmt::format("{}", level == barelyOn ? 0 : level),
                             fmt::format("{:.6g}", cell->mean), fmt::format("{:.6g}", cell->deviation)});
        }
    return table;
}

std::vector<std::string> tensorNames(const Study& study, const NoiseChoice& noise) {
    std::vector<std::string> names;
    for (const size_t index : noise.select(study.network().graph()))
        names.push_back(study.network().graph().weights[index].name);
    return names;
}

QString describeLandscape(const Study& study, const LandscapeRequest& request, const Landscape& landscape) {
    return qt(fmt::format("{} · draw {} · {}",
                          request.tensors.empty() ? "All kernels" : joinSome(request.tensors, 2),
                          request.trial, counted(landscape.samples, study.samples.noun())));
}

QString stepText(double step) {
    return QString::number(step, 'g', 2);
}

} // namespace

QString describeCell(const std::optional<Spread>& cell) {
    if (!cell)
        return "not measured yet";
    return QString::number(100 * cell->mean, 'f', 1) + '%' +
           (cell->deviation > 0 ? QString(" ± %1").arg(100 * cell->deviation, 0, 'f', 1) : "");
}

HeatMap layerMap(const Study& study, const LayerRequest& request, const AccuracyMap& result) {
    QStringList rows;
    for (const std::string& name :
         result.isEmpty() ? std::vector<std::string>() : tensorNames(study, request.noise))
        rows << qt(name);
    HeatMap map = levelMap(request.noise, request.levels, rows, result);
    map.title = measureOf(study) + " with one tensor perturbed";
    map.subtitle = qt(fmt::format(
        "{}, {} · {}", NoiseChoice{request.noise.name, request.noise.settings}.title(),
        describeTrials(request.noise, request.trials), counted(result.samples, study.samples.noun())));
    return map;
}

HeatMap gridMap(const Study& study, const GridRequest& request, const AccuracyMap& result) {
    QStringList rows;
    for (const double eps : request.eps)
        rows << qt(formatEps(eps, request.attack.norm));
    HeatMap map = levelMap(request.noise, request.levels, rows, result);
    map.title = QString("%1 when the attacker sees the %2 weights")
                    .arg(measureOf(study), request.attackerSeesNoise ? "noisy" : "original");
    map.subtitle = qt(fmt::format("{} · {}, {} · {}", request.attack.title(), request.noise.title(),
                                  describeTrials(request.noise, request.trials),
                                  counted(result.samples, study.samples.noun())));
    map.rowTitle = "ε";
    return map;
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

Plot landscapePlot(const Study& study, const LandscapeRequest& request, const Landscape& landscape) {
    Plot plot{"Loss along a direction", describeLandscape(study, request, landscape),
              "The step, as a share of each filter's length",
              Axis::through({-request.span, -request.span / 2, request.span / 2, request.span}, stepText)};
    const size_t side = landscape.steps.size();
    double most = 0;
    for (size_t direction = 0; direction < (request.twoDimensions ? 2 : 1) && side > 0; ++direction) {
        Series& series =
            plot.series.emplace_back(Series{direction == 0 ? "First direction" : "Second direction", {}});
        for (size_t i = 0; i < side; ++i) {
            if (const auto& point = landscape.points[direction == 0 ? landscape.rows() / 2 * side + i
                                                                    : i * side + side / 2]) {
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

std::vector<size_t> rankRows(const AccuracyMap& map, size_t column) {
    std::vector<size_t> rows(map.cells.empty() ? 0 : map.cells.size() / map.columns);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {},
                             [&](size_t row) { return map.at(row, column) ? map.at(row, column)->mean : 2; });
    return rows;
}

Figure layerBarsFigure(const HeatMap& layers, const AccuracyMap& map, size_t column) {
    constexpr int pitch = 20;
    const QSize size(640, 64 + pitch * static_cast<int>(layers.rows.size()));
    return {size, [=](QPainter& painter) {
                paintTitles(painter, QRectF(QPointF(), size),
                            layers.title + " at " + layers.columns[static_cast<qsizetype>(column)],
                            layers.subtitle, Theme());
                QRectF place(12, 52, size.width() - 24, pitch - 2);
                for (const size_t row : rankRows(map, column)) {
                    const auto& cell = map.at(row, column);
                    paintLossBar(painter, place, layers.rows[static_cast<qsizetype>(row)],
                                 cell ? map.clean : 0, cell ? cell->mean : 0, describeCell(cell), Theme());
                    place.translate(0, pitch);
                }
            }};
}

Table layerTable(const Study& study, const LayerRequest& request, const AccuracyMap& map) {
    return tableOf("name", tensorNames(study, request.noise), request.levels, map);
}

Table gridTable(const GridRequest& request, const AccuracyMap& map) {
    std::vector<std::string> rows;
    rows.reserve(request.eps.size());
    for (const double eps : request.eps)
        rows.push_back(fmt::format("{}", eps));
    return tableOf("eps", rows, request.levels, map);
}

Table landscapeTable(const Landscape& landscape) {
    Table table{{"x", "y", "loss", "accuracy"}};
    const size_t side = landscape.steps.size();
    for (size_t place = 0; place < landscape.points.size(); ++place) {
        if (const auto& point = landscape.points[place]) {
            auto& row = table.emplace_back();
            for (const double value :
                 {landscape.steps[place % side], landscape.rows() > 1 ? landscape.steps[place / side] : 0,
                  point->loss, point->accuracy})
                row.push_back(fmt::format("{:.6g}", value));
        }
    }
    return table;
}

} // namespace jostle
