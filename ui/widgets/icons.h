#pragma once

#include <QIcon>

namespace jostle {

/// Returns the drawing `resources/icons/NAME.svg`. It takes the colour of the text, unless `colour` is given.
QIcon iconNamed(const QString& name, const QColor& colour = {});

} // namespace jostle
