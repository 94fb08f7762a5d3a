#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace jostle {

using Shape = std::vector<int64_t>;

/// The number of elements. Refuses negative extents and tensors too large to be real.
int64_t elementCount(const Shape& shape);

/// Writes a shape as in "3×224×224".
std::string describe(const Shape& shape);

/// Steps between neighbours along each axis of a row-major tensor.
Shape rowMajorStrides(const Shape& shape);

/// NumPy's rule for the shape of an elementwise result.
Shape broadcastShapes(const Shape& first, const Shape& second);

/// Refuses a shape that `elementCount` would refuse.
void validateShape(const Shape& shape);

/// Refuses an axis, counted from either end, that a tensor of this rank doesn't have.
void validateAxis(int64_t axis, size_t rank);

/// Turns a negative axis into a positive one, and refuses one that is out of range.
size_t resolveAxis(int64_t axis, size_t rank);

/// An array of floats in row-major order.
struct Tensor {
    Shape shape;
    std::vector<float> values;

    static Tensor filled(const Shape& shape, float value);
};

using TensorPtr = std::shared_ptr<const Tensor>;

} // namespace jostle
