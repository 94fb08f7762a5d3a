#pragma once

#include "presenters/presenters.h"

namespace jostle {

/// Makes a plot with its titles and an axis for this many flips, and without any series.
Plot flipsPlot(Curve::Measure measure, size_t flips);

/// Returns a sentence such as "23 flips take it from 97.8% to 18.2%."
QString describeFall(const Run<WorstBitsKind>& run);

/// Has a rounded row for each flip.
Table flipsTable(const Study& study, const WorstBits& result);

} // namespace jostle
