#pragma once

#include "figures/plot.h"

namespace jostle {

using Table = std::vector<std::vector<std::string>>; ///< The first row is the header.

std::string toCsv(const Table& table);

/// "accuracy", "agreement" or "probability".
std::string_view nameOf(Curve::Measure measure);

Axis epsAxis(const std::vector<double>& values, Norm norm);
Axis noiseAxis(const std::vector<double>& levels);

/// The first series is `curve`, which may still be empty. One image's rival classes follow it.
Plot attackPlot(const Study& study, const AttackCurveRequest& request, const Curve& curve);
Plot noisePlot(const Study& study, const NoiseCurveRequest& request, const Curve& curve);

/// Adds a curve for comparison, and widens the axis to hold it.
void addSeries(Plot& plot, const Series& series);

/// A row for each point. `xName` is "eps" or "level"; with several series, a first column names them.
Table tableOf(const std::vector<Series>& series, const std::string& xName);

} // namespace jostle
