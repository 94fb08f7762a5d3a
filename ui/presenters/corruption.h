#pragma once

#include "presenters/presenters.h"

namespace jostle {

/// Returns what a cell of the profile's map stands for, or nothing for a mean. Cells are (column, row).
std::optional<CorruptionChoice> choiceOfCell(const CorruptionRequest& request, QPoint cell);

/// Returns the cell of the profile's map that stands for the choice, if there is one.
std::optional<QPoint> cellOfChoice(const CorruptionRequest& request, const CorruptionChoice& choice);

} // namespace jostle
