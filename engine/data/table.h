#pragma once

#include "core/tensor.h"

#include <map>

namespace jostle {

/// Rows and columns, mostly of numbers.
struct NumberTable {
    std::vector<std::string> header; ///< Empty if there is none.
    size_t width = 0;
    std::vector<float> values;           ///< Row by row; NaN where a cell is no number.
    std::map<size_t, std::string> texts; ///< Those cells, by their place in `values`, unless they are empty.
    std::vector<size_t> lines;           ///< Of each row in its file; empty for an array.

    size_t rows() const { return values.size() / width; }
    float at(size_t row, size_t column) const { return values[row * width + column]; }
    std::string text(size_t row, size_t column) const;
    /// Its header, or "column 3".
    std::string nameOf(size_t column) const;
};

/// Passes over a title, comments and repeats of the header. Takes decimal commas where no number has a point.
NumberTable parseNumberTable(std::string_view text);

} // namespace jostle
