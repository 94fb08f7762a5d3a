#pragma once

#include "figures/theme.h"

#include <QPainter>
#include <QWidget>

namespace jostle {

/// Fills a widget as a framed panel, which shows the keyboard focus, and returns the colours to draw with.
inline Theme paintCard(QPainter& painter, const QWidget& widget) {
    const Theme theme = Theme::of(widget.palette());
    const bool focused = widget.hasFocus() && widget.window()->testAttribute(Qt::WA_KeyboardFocusChange);
    painter.fillRect(widget.rect(), theme.background);
    painter.setPen(focused ? theme.good() : theme.mixed(theme.text, 0.18));
    painter.drawRect(QRectF(widget.rect()).adjusted(0.25, 0.25, -0.75, -0.75));
    return theme;
}

} // namespace jostle
