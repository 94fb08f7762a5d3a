#pragma once

#include "experiments/accuracy_map.h"
#include "experiments/landscape.h"
#include "figures/curve_plots.h"
#include "figures/heat_map.h"

namespace jostle {

/// How many values of ε, and of the level, an ε × noise map has by default.
constexpr size_t gridSide = 8;

/// The results may still be empty.
HeatMap layerMap(const Study& study, const LayerRequest& request, const AccuracyMap& result);
HeatMap gridMap(const Study& study, const GridRequest& request, const AccuracyMap& result);
HeatMap landscapeMap(const Study& study, const LandscapeRequest& request, const Landscape& landscape);
/// The cuts through the loaded model, along each direction.
Plot landscapePlot(const Study& study, const LandscapeRequest& request, const Landscape& landscape);

/// The rows from the lowest accuracy in one column up; those not yet measured go last.
std::vector<size_t> rankRows(const AccuracyMap& map, size_t column);
/// "81.2% ± 1.4"
QString describeCell(const std::optional<Spread>& cell);
Figure layerBarsFigure(const HeatMap& layers, const AccuracyMap& map, size_t column);

Table layerTable(const Study& study, const LayerRequest& request, const AccuracyMap& map);
Table gridTable(const GridRequest& request, const AccuracyMap& map);
Table landscapeTable(const Landscape& landscape);

} // namespace jostle
