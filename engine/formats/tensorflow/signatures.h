#pragma once

#include "formats/tensorflow/graph_def.h"

namespace jostle::tensorflow {

/// Refuses a node with an input, an attribute or an attribute's value that its translation would pass over.
void requireConsumed(const NodeDef& node);

} // namespace jostle::tensorflow
