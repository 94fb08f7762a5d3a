#pragma once

#include <QString>

namespace jostle {

/// "system", "light" or "dark".
void applyAppearance(const QString& name);

QString storedAppearance();
void storeAppearance(const QString& name);

} // namespace jostle
