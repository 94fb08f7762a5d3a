#pragma once

#include "presenters/kept_runs.h"
#include "results/paired_difference.h"

/// The charts and tables of kept runs among themselves, which need no study.
namespace jostle {

/// Sorts the runs that are not hidden into groups that each share a plot.
std::vector<Runs> groupsOf(std::span<const Experiment> kept);

/// Returns the ε or the level at which the group's main numbers are read, unless the user picks another. It
/// is where the runs are, on average, halfway between their best and their worst.
std::optional<double> usualPointOf(const Runs& group);

bool hasPoint(const Runs& group, double point);

/// Returns each assumption that any of the runs rests on.
Assumptions assumptionsOfAll(const Runs& runs);

/// Returns a group's plot. Trainings have one for each head and value, and transfers also have their matrix
/// at `point`.
std::vector<NamedChart> resultCharts(const Runs& group, std::optional<double> point);

/// Joins the plots of a training into one figure. Any other group has its first chart.
NamedChart mainChartOf(const Runs& group);

/// Returns a text such as "91.2% clean · 12.0% at 8/255".
QString mainNumbersOf(const Experiment& run, std::optional<double> point);

/// Returns what the curves of the run go along.
CurveAxis axisOf(const Experiment& run);

/// Writes an ε or a level in the run's unit.
std::string formatPoint(const Experiment& run, double point);

/// Has all the numbers of the runs, after columns with each one's name and state.
Table resultsTable(const Runs& runs);

/// Has a rounded row for each curve, and a column for each point.
Table roundedResults(const Runs& group);

/// Returns a text such as "+4.2 (1.0 to 7.3)", in percentage points.
std::string describeDifference(const PairedDifference& difference);

/// Returns the point at which the difference was taken, or in training its head.
std::string placeOfDifference(const Experiment& run, const PairedDifference& difference);

} // namespace jostle
