#pragma once

#include <cstddef>

namespace jostle {

/// A row-major matrix whose rows lie `stride` apart.
template <class Number>
struct MatrixView {
    Number* values;
    size_t rows;
    size_t columns;
    size_t stride;
};

/// Adds the product of each row of `first` with each row of `second` to `sums`, on the calling thread's team.
void addRowProducts(MatrixView<const float> first, MatrixView<const float> second, MatrixView<float> sums);

} // namespace jostle
