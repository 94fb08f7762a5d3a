#pragma once

#include "presenters/presenters.h"

namespace jostle {

/// Makes a plot with its titles and an axis for this many flips, and without any series.
Plot flipsPlot(Curve::Measure measure, size_t flips);

/// Adds the run's curve of random flips, if it has one.
void addRandomFlips(Plot& plot, const Run<WorstBitsKind>& run);

/// Returns a sentence or more, such as "With 23 flips, it goes from 97.8% to 17.3%."
QString describeFall(const Run<WorstBitsKind>& run);

/// Has a rounded row for each flip.
Table flipsTable(const Study& study, const WorstBits& result);

} // namespace jostle
