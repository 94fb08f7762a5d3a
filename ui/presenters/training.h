#pragma once

#include "presenters/kept_runs.h"

/// The Train page shows these charts one by one, and lets the user choose the value of each.
namespace jostle {

/// Returns "Accuracy", "Loss" and so on.
QString titleOfValue(std::string_view value);

/// Plots a run's test results by round, with the spread over clients as a band. The baseline or the training
/// loss follows where there is one, and then each pinned run that has a head of that name.
Plot trainingPlot(const TrainingJob& job, const TrainingRun& run, size_t head, const std::string& value,
                  std::span<const Experiment> pins = {});

/// Plots the ε that a private run has spent by each round.
Plot privacyPlot(const TrainingJob& job, const TrainingRun& run);

/// Returns the run as an experiment without its weights, which is how kept runs are compared with it.
Experiment shownExperiment(const TrainingJob& job, const TrainingRun& run);

/// Plots kept runs among themselves: for each head, its accuracy and then its loss, and last any privacy
/// spent.
std::vector<Plot> keptTrainingPlots(const Runs& runs);

HeatMap labelMixMap(const TrainingJob& job, size_t head);

/// Shows the last stage's confusion, for a head that has that metric.
HeatMap trainingConfusionMap(const TrainingJob& job, const TrainingRun& run, size_t head);

} // namespace jostle
