#pragma once

#include "presenters/kept_runs.h"

/// These show transfers that share a plot, one from each attacked model.
namespace jostle {

/// The colour says which model the images were made on, and the line says which model scores them.
Plot transferPlot(const Runs& transfers);

/// Has a row for each attacked model, and a column for each model that scores its images at `eps`.
HeatMap transferMap(const Runs& transfers, double eps);

} // namespace jostle
