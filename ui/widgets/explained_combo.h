#pragma once

#include <QComboBox>

namespace jostle {

/// Adds an entry whose explanation stands under its title in the open list.
void addExplainedItem(QComboBox* combo, const QString& title, const QString& data,
                      const QString& explanation);

} // namespace jostle
