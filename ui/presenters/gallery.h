#pragma once

#include "presenters/presenters.h"

namespace jostle {

/// Each cell is tinted by its share of its row. The Gallery page has room for fewer classes than a file has.
HeatMap confusionMap(const Study& study, const GalleryRequest& request, const Confusion& confusion);

} // namespace jostle
