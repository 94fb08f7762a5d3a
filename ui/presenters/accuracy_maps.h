#pragma once

#include "presenters/presenters.h"

/// What the presenters of heat maps have in common.
namespace jostle {

/// Makes a map without titles. The result may still be empty. `columnWord` stands before a column's label in
/// the text under the pointer.
HeatMap accuracyHeatMap(const Study& study, QStringList rows, QStringList columns, const QString& columnWord,
                        const AccuracyMap& result);

/// Makes such a map with a column for each level.
HeatMap levelMap(const Study& study, const NoiseChoice& noise, const std::vector<double>& levels,
                 QStringList rows, const AccuracyMap& result);

/// Adds a last column for the slider's level, which is copied from a column of `source`. It is blank if
/// `source` has no such column.
HeatMap withSliderColumn(HeatMap map, const QString& label, const HeatMap& source, qsizetype column);

/// Sets the colour scale of a confusion matrix, whose cells have their share of the row.
void addConfusionScale(HeatMap& map);

/// Returns "Accuracy", or "Agreement" if the samples have no labels.
QString measureTitle(const Study& study);

/// Returns a text such as "81.2% ± 1.4".
QString describeCell(const std::optional<Spread>& cell);

/// Returns the map's texts for a terminal, with `corner` above the names of its rows.
Table textsOf(const HeatMap& map, const std::string& corner);

} // namespace jostle
