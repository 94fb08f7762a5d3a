#pragma once

#include "core/assumption.h"
#include "core/error.h"
#include "core/tensor.h"
#include "data/data_reading.h"

#include <map>

namespace jostle {

/// Rows and columns, mostly of numbers.
struct NumberTable {
    std::vector<std::string> header; ///< It is empty if the table has no header.
    size_t width = 0;
    /// The cells row by row, with NaN for a cell that is not a number.
    std::vector<float> values;
    /// The text of each cell that is neither a number nor empty, by its place in `values`. Digits that a
    /// float
    /// would spell otherwise are here too, since they may be an id.
    std::map<size_t, std::string> texts;
    /// The line of each row in its file. It is empty if the table came from an array.
    std::vector<size_t> lines;
    Assumptions assumptions;
    Warnings warnings;

    size_t rows() const { return values.size() / width; }
    float at(size_t row, size_t column) const { return values[row * width + column]; }
    std::string text(size_t row, size_t column) const;
    /// The column's header, or a name such as "column 3" if it has none.
    std::string nameOf(size_t column) const;
};

/// Passes over a title, comments and repeats of the header. Takes decimal commas where no number has a point.
NumberTable parseNumberTable(std::string_view text, const DataReading& reading = {});

} // namespace jostle
