#pragma once

#include <QRect>

class QWidget;

namespace jostle {

/// Returns `wanted`, shrunk and moved as little as will put it and its frame inside `screen`.
QRect fittedInto(const QRect& screen, const QRect& wanted, const QMargins& frame);

/// Brings a window wholly onto its screen. Until the window is shown, its frame has to be estimated.
void fitOnScreen(QWidget& window);

} // namespace jostle
