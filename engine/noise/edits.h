#pragma once

#include "graph/graph.h"
#include "noise/number_format.h"

#include <optional>

namespace jostle {

/// A change to one weight, or to all those of a slice such as a filter or a channel.
struct WeightEdit {
    /// This has a place along each axis, or nothing for the whole axis. Axes that are left off at the end are
    /// whole too.
    using Index = std::vector<std::optional<int64_t>>;

    std::string tensor;
    Index index;
    float value = 0;
    /// With a bit, each weight is stored in `format` and has that bit flipped, and `value` is not used.
    std::optional<int> flippedBit;
    NumberFormat format = NumberFormat::Int8;

    /// Reads TENSOR[INDEX]=VALUE or TENSOR[INDEX]=flip:BIT, which ",format=NAME" may follow. A refusal quotes
    /// the text.
    static WeightEdit parse(const std::string& text);
    /// Returns the text that `parse` takes.
    std::string text() const;

    /// Returns the index of the weight that has this place in row-major order.
    static Index indexOf(const Shape& shape, size_t place);
};

/// Applies the edits in their order. An int8 has the step that its tensor had before the first of them.
/// Refuses a tensor that the model lacks and an index out of range, and names the edit.
WeightSet applyEdits(const Graph& graph, const WeightSet& weights, const std::vector<std::string>& edits);

} // namespace jostle
