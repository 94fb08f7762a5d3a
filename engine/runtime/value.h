#pragma once

#include "core/tensor.h"

namespace jostle {

using BufferId = size_t;

/// A view of a buffer. A graph's values cover their whole buffer, with their axes in any order, so a
/// transpose costs nothing. Steps also use views of a part, or with repeats (a stride of 0).
struct Value {
    BufferId buffer = 0;
    Shape shape;
    Shape strides;
    int64_t offset = 0;

    size_t rank() const { return shape.size(); }
    size_t count() const { return static_cast<size_t>(elementCount(shape)); }

    /// Whether the elements lie where `otherStrides` would put them. Axes of extent 1 don't matter.
    bool isLaidOut(const Shape& otherStrides) const;

    Value transposed(const std::vector<int64_t>& permutation) const;
    Value broadcastTo(const Shape& target) const;
    Value sliced(size_t axis, int64_t start, int64_t extent, int64_t step = 1) const;

    /// Adds or drops axes of extent 1.
    Value withUnitAxes(const Shape& target) const;
};

/// Strides that put axis 1 innermost, as convolutions want it.
Shape channelsLastStrides(const Shape& shape);

/// Gapless strides for `shape`, with its axes in the order that `model` has them.
Shape stridesLike(const Shape& shape, const Value& model);

} // namespace jostle
