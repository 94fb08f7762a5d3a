#pragma once

#include "formats/onnx/source.h"

namespace jostle::onnxformat {

/// Refuses a node with an input or an attribute that its translation or folding would pass over.
void requireConsumed(const SourceNode& node);

} // namespace jostle::onnxformat
