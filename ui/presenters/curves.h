#pragma once

#include "presenters/presenters.h"

/// What the presenters of the kinds "curve", "noise" and "corrupt" have in common, and what else they offer.
namespace jostle {

/// Returns "Accuracy", "Agreement" or "Probability of its class".
QString measureTitle(Curve::Measure measure);

/// Returns "200 images", or the name of the one image.
std::string describeSamples(const Study& study, const std::optional<CurveSubject>& subject,
                            const Curve& curve);

/// Returns the name of the vertical axis, which is one word so that it fits a low plot.
QString axisTitle(Curve::Measure measure);

// These three make a plot with its titles and its axis, and without any series.
Plot epsPlot(Curve::Measure measure, const Norm* norm, const std::vector<double>& eps, bool areFeatures);
Plot corruptionPlot(Curve::Measure measure, const Corruption& corruption, const std::vector<double>& levels);
Plot levelPlot(Curve::Measure measure, const NoiseCurveRequest& request);

/// Returns the run as an experiment on the scene's study, which is how kept runs are compared with it.
Experiment liveExperiment(const Scene& scene, AnyRun run);

/// Explains the cursor of a plot that moves a slider.
MarkNote sliderNote();

/// Adds the other classes or heads of the plot's first curve. If there are any, that curve is renamed
/// `ownName`.
void addRivals(Plot& plot, const Study& study, const QString& ownName);

/// Adds a curve for comparison, and widens the axis to hold it.
void addSeries(Plot& plot, const Series& series);

Table tableOf(const Plot& plot, CurveAxis axis);

/// Has the plot's titles and its tables. The rounded one has the first curve alone.
Summary curveSummary(const Plot& plot, CurveAxis axis);

/// Plots several attacks on one set, after their worst case.
Plot attacksPlot(const Study& study, const std::vector<Run<CurveKind>>& runs);

/// Returns the sentence about a minimum-norm attack's median distance, or no sentence for another attack.
QStringList describeMedian(const Run<CurveKind>& run);

/// Returns a sentence such as "Loses 1 point at 12%, 5 at 30%, 10 at 41%."
QString describeLosses(const Run<NoiseKind>& run);

} // namespace jostle
