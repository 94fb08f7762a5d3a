#pragma once

#include "data/sets/dataset.h"
#include "data/tables/npy.h"

/// The forms that labels come in, other than one plain column beside the samples.
namespace jostle {

/// Names the choice of a column of 0 and 1 for each class, as --label-column takes it.
inline const std::string columnPerClass = "one-per-class";

/// Joins a column of 0 and 1 for each class into one column, in which a row with an empty cell has no label.
/// Returns nothing if a cell holds something else.
std::optional<LabelColumn> joinClassColumns(const std::vector<const LabelColumn*>& columns);

/// Reads one label for each of `rows` from an array: a number, a name, or a row with a value for each class.
/// Returns nothing if the array has another shape.
std::optional<LabelColumn> labelsInArray(const std::string& name, const NpyArray& array, size_t rows,
                                         size_t classes);

/// Reads the labels file, which has a row for each of `rows` samples in their order.
std::vector<LabelColumn> readLabelsInOrder(const DataReading& reading, size_t rows);

/// Refuses a name that no column has.
void dropColumns(std::vector<LabelColumn>& columns, const std::vector<std::string>& names);

} // namespace jostle
