#pragma once

#include "formats/onnx/importer.h"

/// ONNX's rules for shapes and indices, which translation and folding share.
namespace jostle::onnxformat {

struct Range {
    size_t axis;
    int64_t start;
    int64_t extent;
    int64_t step = 1;
};

/// The output shape of Reshape, Flatten, Squeeze or Unsqueeze.
Shape reshapedShape(Importer& importer, const SourceNode& node);

/// What Slice keeps of each axis that it names.
std::vector<Range> sliceRanges(Importer& importer, const SourceNode& node);

/// What each output of Split holds.
std::vector<Range> splitRanges(Importer& importer, const SourceNode& node);

struct Picks {
    size_t axis;
    Shape indices; ///< They are flattened, in range and not negative.
    Shape shape;   ///< The shape of the output.
};

Picks gatherPicks(Importer& importer, const SourceNode& node);

Shape transposeOrder(const SourceNode& node, size_t rank);

/// The axes that a reduction takes, not negative.
Shape reducedAxes(Importer& importer, const SourceNode& node);

/// The shape of a reduction's output, with or without its reduced axes.
Shape reducedShape(const SourceNode& node, const Shape& input, const Shape& axes);

} // namespace jostle::onnxformat
