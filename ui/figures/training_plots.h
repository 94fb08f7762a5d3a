#pragma once

#include "experiments/training_run.h"
#include "figures/curve_plots.h"
#include "figures/heat_map.h"

namespace jostle {

/// What can be plotted for a head, its default first: "loss" and the names of its metrics.
std::vector<std::string> plottedValues(const HeadTask& task);
/// "Accuracy", "Loss"
QString titleOfValue(std::string_view value);

/// A run's test results by round. Its band is the spread over clients.
Curve trainingCurve(const std::vector<Stage>& stages, size_t head, const std::string& value);
/// With the baseline or the training loss, where there is one.
Plot trainingPlot(const TrainingJob& job, const TrainingRun& run, size_t head, const std::string& value);
/// Widens both axes to hold the series.
void addRun(Plot& plot, const Series& series);
/// A row for each head, with its default metric and its loss.
Figure trainingFigure(const TrainingJob& job, const TrainingRun& run,
                      const std::function<Plot(size_t head, const std::string& value)>& plotOf = {});

/// A row for each stage and head.
Table trainingTable(const TrainingJob& job, const TrainingRun& run);

HeatMap labelMixMap(const TrainingJob& job, size_t head);
/// Of the last stage, for a head that has that metric.
HeatMap trainingConfusionMap(const TrainingJob& job, const TrainingRun& run, size_t head);

} // namespace jostle
