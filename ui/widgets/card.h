#pragma once

#include "figures/theme.h"

#include <QBoxLayout>
#include <QPainter>
#include <QWidget>

namespace jostle {

/// Sets a widget up as a panel that paints itself, and returns the row for tools at its top right.
inline QHBoxLayout* makeCard(QWidget& widget) {
    widget.setFocusPolicy(Qt::StrongFocus);
    widget.setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    widget.setAttribute(Qt::WA_OpaquePaintEvent);
    auto* tools = new QHBoxLayout;
    auto* column = new QVBoxLayout(&widget);
    column->setContentsMargins(4, 3, 4, 4);
    column->addLayout(tools);
    column->addStretch();
    tools->setSpacing(0);
    tools->addStretch();
    return tools;
}

/// Puts a tool in the row, and at the same place in the order of the Tab key.
inline void insertTool(QHBoxLayout& tools, int place, QWidget* tool) {
    tools.insertWidget(place, tool);
    for (int later = place + 1; later < tools.count(); ++later)
        QWidget::setTabOrder(tools.itemAt(later - 1)->widget(), tools.itemAt(later)->widget());
}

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
