#include "cli/commands.h"
#include "cli/following.h"
#include "experiments/perturber.h"
#include "experiments/scales.h"
#include "figures/tensor_panel.h"
#include "figures/weight_maps.h"
#include "io/text.h"

namespace jostle {
namespace {

Json cellJson(const std::optional<Spread>& cell) {
    return {{"accuracy", cell ? Json(cell->mean) : Json()}, {"std", cell ? Json(cell->deviation) : Json()}};
}

void startMap(Report& report, const Study& study, const HeatMap& figure, const AccuracyMap& map) {
    report.json = {{"samples", map.samples},
                   {"measure", study.isLabelled() ? "accuracy" : "agreement"},
                   {"clean_accuracy", map.clean}};
    report.summary = {(figure.title + ": " + figure.subtitle).toStdString()};
    report.figure = figureOf(figure);
}

Table shownTableOf(const HeatMap& map, const std::string& corner) {
    Table table{{corner}};
    for (const QString& column : map.columns)
        table[0].push_back(column.toStdString());
    for (int row = 0; row < map.rows.size(); ++row) {
        table.push_back({map.rows[row].toStdString()});
        for (int column = 0; column < map.columns.size(); ++column)
            table.back().push_back(map.at({column, row}).text.toStdString());
    }
    return table;
}

} // namespace

void describe(Report& report, const Study& study, const LayerRequest& request, const AccuracyMap& map) {
    const HeatMap figure = layerMap(study, request, map);
    startMap(report, study, figure, map);
    report.summary.push_back(fmt::format("Without noise: {}.", percent(map.clean)));
    const size_t last = map.columns - 1;
    const std::vector<size_t> ranking = rankRows(map, last);
    const Table byRow = shownTableOf(figure, "tensor");
    report.shownTable = {byRow[0]};
    for (size_t row = 0; row < ranking.size(); ++row) {
        report.shownTable.push_back(byRow[ranking[row] + 1]);
        Json entry = {{"name", byRow[row + 1][0]},
                      {"rank", std::ranges::find(ranking, row) - ranking.begin() + 1}};
        entry.update(cellJson(map.at(row, last)));
        for (size_t column = 0; column < map.columns; ++column) {
            entry["points"].push_back({{"level", levelJson(request.levels[column])}});
            entry["points"].back().update(cellJson(map.at(row, column)));
        }
        report.json["tensors"].push_back(entry);
    }
    report.table = layerTable(study, request, map);
    if (map.columns == 1)
        report.figure = layerBarsFigure(figure, map, last);
}

void describe(Report& report, const Study& study, const GridRequest& request, const AccuracyMap& map) {
    const HeatMap figure = gridMap(study, request, map);
    startMap(report, study, figure, map);
    for (size_t cell = 0; cell < map.cells.size(); ++cell) {
        report.json["cells"].push_back({{"eps", request.eps[cell / map.columns]},
                                        {"level", levelJson(request.levels[cell % map.columns])}});
        report.json["cells"].back().update(cellJson(map.cells[cell]));
    }
    report.table = gridTable(request, map);
    report.shownTable = shownTableOf(figure, "eps \\ level");
}

void describe(Report& report, const Study& study, const LandscapeRequest& request,
              const Landscape& landscape) {
    report.json = {{"samples", landscape.samples}, {"points", Json::array()}};
    const size_t side = landscape.steps.size();
    for (size_t place = 0; place < landscape.points.size(); ++place)
        if (const auto& point = landscape.points[place])
            report.json["points"].push_back({{"x", landscape.steps[place % side]},
                                             {"y", request.twoDimensions ? landscape.steps[place / side] : 0},
                                             {"loss", point->loss},
                                             {"accuracy", point->accuracy}});
    const Plot plot = landscapePlot(study, request, landscape);
    report.summary = {"Loss landscape: " + plot.subtitle.toStdString()};
    report.table = landscapeTable(landscape);
    report.figure = figureOf(plot);
    if (request.twoDimensions) {
        const HeatMap figure = landscapeMap(study, request, landscape);
        report.shownTable = shownTableOf(figure, "y \\ x");
        report.figure = figureOf(figure);
    }
}

Report layersCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    LayerRequest request{options.noiseChoice(), options.levels(), options.trials, options.seed};
    if (request.levels.empty()) {
        const std::vector<double> levels =
            levelsForLayers(request.noise, suggestNoiseScale(study, request.noise, control));
        request.levels = {levels[levels.size() * 2 / 3]};
    }
    Report report = startReport(study, options);
    noteSettings(report, request.noise);
    report.settings.update({{"level", levelsJson(request.levels)}, {"trials", request.trials}});
    describe(report, study, request, follow(report, call, request, layerSensitivity));
    if (options.level.empty())
        report.summary.back() += " The level was chosen to suit the model; --level sets another.";
    return report;
}

Report gridCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    GridRequest request{
        options.attackChoice(), parseList(options.eps, "--eps"), options.noiseChoice(), options.levels(),
        options.trials,         options.attacker == "noisy",     options.seed};
    if (request.eps.empty())
        request.eps = thinned(suggestEpsScales(study, control).of(request.attack.norm).grid, gridSide);
    if (request.levels.empty())
        request.levels = thinned(suggestNoiseScale(study, request.noise, control).grid, gridSide);
    Report report = startReport(study, options);
    noteSettings(report, options, request.attack);
    noteSettings(report, request.noise);
    report.settings.update({{"eps", request.eps},
                            {"level", levelsJson(request.levels)},
                            {"trials", request.trials},
                            {"attacker", options.attacker}});
    describe(report, study, request, follow(report, call, request, attackNoiseGrid));
    if (options.eps.empty() || options.level.empty())
        report.summary.emplace_back(
            "The ranges were chosen to suit the model; --eps and --level set others.");
    return report;
}

Report landscapeCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    const double span = options.span
                            ? *options.span
                            : landscapeSpan(suggestNoiseScale(study, {.tensors = options.tensors}, control));
    const LandscapeRequest request{options.tensors,         span,         options.points,
                                   options.dimensions == 2, options.seed, options.trial};
    Report report = startReport(study, options);
    report.settings.update({{"tensors", request.tensors},
                            {"span", span},
                            {"points", request.points},
                            {"dimensions", options.dimensions},
                            {"trial", request.trial}});
    describe(report, study, request, follow(report, call, request, lossLandscape));
    return report;
}

Report tensorCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    const NoiseChoice noise = options.noiseChoice();
    const Network& network = study.network();
    const std::vector<size_t> chosen = noise.select(network.graph());
    if (chosen.size() > 1) {
        std::vector<std::string> names;
        names.reserve(chosen.size());
        for (const size_t index : chosen)
            names.push_back(network.graph().weights[index].name);
        refuse("Name one tensor with --tensors, such as: {}.", joinSome(names, 6));
    }
    const size_t index = chosen.front();
    const double level = options.singleLevel();
    const WeightSet weights = Perturber(study, noise, options.seed, options.trial).at(level, [&](double) {
        call.control.checkpoint();
    });
    const TensorPanel panel = makeTensorPanel(network, index, weights[index]);

    Report report = startReport(study, options);
    noteSettings(report, noise);
    report.settings.update({{"level", levelJson(level)}, {"trial", options.trial}});
    const WeightInfo& info = network.graph().weights[index];
    report.json = {{"name", info.name},
                   {"shape", info.shape},
                   {"role", nameOf(info.role)},
                   {"before", statisticsJson(*panel.before)},
                   {"after", statisticsJson(*panel.after)},
                   {"histogram",
                    {{"low", panel.histogram.low},
                     {"high", panel.histogram.high},
                     {"before", panel.histogram.before},
                     {"after", panel.histogram.after}}}};
    report.json.update(changeJson(measureChange(network.weights(), weights)));
    report.summary = {panel.title.toStdString(), panel.subtitle.toStdString()};
    report.shownTable = {{"", "before", "after"}};
    for (const char* key : {"mean", "std", "min", "max", "zeros"})
        report.shownTable.push_back({key, fmt::format("{:.6g}", report.json["before"][key].get<double>()),
                                     fmt::format("{:.6g}", report.json["after"][key].get<double>())});
    report.table = options.csv.empty() ? report.shownTable : valuesTable(panel);
    report.figure = figureOf(panel);
    return report;
}

} // namespace jostle
