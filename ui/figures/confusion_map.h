#pragma once

#include "experiments/gallery.h"
#include "figures/heat_map.h"

namespace jostle {

/// Each cell is tinted by its share of its row.
HeatMap confusionMap(const Study& study, const GalleryRequest& request, const Confusion& confusion);

} // namespace jostle
