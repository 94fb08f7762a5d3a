#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace jostle {

using Shape = std::vector<int64_t>;

/// The number of elements. Refuses negative extents and tensors too large to be real.
int64_t elementCount(const Shape& shape);

/// "3×224×224"
std::string describe(const Shape& shape);

/// Steps between neighbours along each axis of a row-major tensor.
Shape rowMajorStrides(const Shape& shape);

/// NumPy's rule for the shape of an elementwise result.
Shape broadcastShapes(const Shape& first, const Shape& second);

/// Turns a negative axis into a positive one, and refuses one that is out of range.
size_t resolveAxis(int64_t axis, size_t rank);

/// Row-major floats.
struct Tensor {
    Shape shape;
    std::vector<float> values;

    static Tensor filled(const Shape& shape, float value);
};

using TensorPtr = std::shared_ptr<const Tensor>;

} // namespace jostle
