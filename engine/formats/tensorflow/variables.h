#pragma once

#include "formats/tensorflow/bundle.h"

namespace jostle::tensorflow {

/// Lowers a graph whose variables are in `bundle`. The model lists the bundle's files, and the variables that
/// it doesn't use.
ModelFile lowerWithVariables(const MetaGraphDef& meta, const Bundle& bundle, const ReadOptions& options,
                             const std::vector<StatedOutput>& stated = {});

} // namespace jostle::tensorflow
