#pragma once

#include "presenters/presenters.h"

/// How kept runs appear on a plot, whether beside a live result or among themselves.
namespace jostle {

using Runs = std::vector<const Experiment*>;

/// Returns the kept runs that the plot of `live` shows beside it.
Runs pinsBeside(const Experiment& live, std::span<const Experiment> kept);

/// Takes the pin that is `live` itself out of the list, and returns it. Returns null if there is none.
const Experiment* takeOwnPin(const Experiment& live, Runs& pins);

/// Returns a text such as "4 images".
std::string describeSamples(const Experiment& run);

/// Returns "Waiting", "Stopped early", "Diverged", "Files changed" or "Done".
QString describeState(const Experiment& run);

/// Gives a curve the run's name and look. The name also says whatever would keep the curve from being taken
/// at face value beside others that rest on `usualSamples`.
Series keptSeries(const Experiment& run, Curve curve, size_t usualSamples);

/// Makes the plot's first series that of `live`. It takes the name and the look of `ownPin` if there is one,
/// and else a name that none of the pins has.
void nameLiveSeries(Plot& plot, const Experiment& live, const Experiment* ownPin, const Runs& pins);

/// Gives the series without a colour those that none of the pins has. Their order alone decides which, so a
/// run has one colour on all of its panels.
void colourTheRest(Plot& plot, const Runs& pins);

struct WorstCase {
    Series series;
    Runs attacks;
};

/// Returns a worst case for each model that two or more of these attacks were made on.
std::vector<WorstCase> worstCases(const Runs& attacks, size_t usualSamples);

} // namespace jostle
