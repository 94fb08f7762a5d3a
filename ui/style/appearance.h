#pragma once

#include <QString>

namespace jostle {

/// Installs the style and the stored size of text. This comes once, before the first window.
void prepareAppearance();

/// The name is "system", "light" or "dark".
void applyAppearance(const QString& name);

QString storedAppearance();
void storeAppearance(const QString& name);

/// Makes all text that many steps larger or smaller, and remembers the size for the next start.
void zoomText(int steps);
void resetTextZoom();

} // namespace jostle
