#pragma once

#include "figures/plot.h"

namespace jostle {

using Table = std::vector<std::vector<std::string>>; ///< The first row is the header.

std::string toCsv(const Table& table);

/// "accuracy", "agreement" or "probability".
std::string_view nameOf(Curve::Measure measure);

Axis epsAxis(const std::vector<double>& values, Norm norm);
Axis noiseAxis(const std::vector<double>& levels, const LevelUnit& unit);

/// "Loses 1 point at 12%, 5 at 30% and 10 at 41%."
QString describeLosses(const Curve& curve, const LevelUnit& unit);
/// "105,744 weights changed in 4 tensors; SNR 20.0 dB."
QString describeChange(const WeightChange& change);
/// "10 trials", or "not random".
std::string describeTrials(const NoiseChoice& noise, size_t trials);

/// The first series is `curve`, which may still be empty. One image's rival classes follow it.
Plot attackPlot(const Study& study, const AttackCurveRequest& request, const Curve& curve);
Plot noisePlot(const Study& study, const NoiseCurveRequest& request, const Curve& curve);

/// Adds a curve for comparison, and widens the axis to hold it.
void addSeries(Plot& plot, const Series& series);

/// A row for each point. `xName` is "eps" or "level"; with several series, a first column names them.
Table tableOf(const std::vector<Series>& series, const std::string& xName);

} // namespace jostle
