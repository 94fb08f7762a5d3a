#pragma once

#include "document/live_experiment.h"

#include <list>

namespace jostle {

/// The maps of the Weights page have fixed columns. These jobs measure the slider's own level beside them, so
/// that moving the slider leaves those columns alone.
struct LevelJobs {
    /// The jobs are added to `all`, which owns them.
    LevelJobs(std::list<LiveExperiment>& all, Document& document, RunList& runs,
              const LiveExperiment& layerMap, const LiveExperiment& gridMap);

    // These two have the request of their map with that one level, and none if the map has a column for it.
    LiveExperiment& layers;
    LiveExperiment& grid;
    /// This measures every kernel whichever tensors are chosen, so a choice doesn't start it again. With the
    /// noise off, it takes a level at which layers differ.
    LiveExperiment& kernels;
};

/// Whether a stored experiment that comes after its map is the column for the view's level.
bool isSliderColumn(const Experiment& experiment, const View& view);

} // namespace jostle
