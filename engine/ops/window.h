#pragma once

#include "ops/op.h"

namespace jostle {

struct PlacedWindow {
    steps::Window window; ///< Its end padding includes the overhang.
    Shape overhang;       ///< Padding that `ceil_mode` adds to what the node asks for.
    Shape outputShape;    ///< It has as many channels as the input.
};

/// Reads ONNX's `strides`, `dilations`, `pads`, `auto_pad` and `ceil_mode`.
PlacedWindow placeWindow(const Node& node, const Shape& input, const Shape& kernel);

} // namespace jostle
