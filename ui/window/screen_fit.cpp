#include "window/screen_fit.h"

#include <QScreen>
#include <QWidget>
#include <QWindow>

#include <algorithm>

namespace jostle {

QRect fittedInto(const QRect& screen, const QRect& wanted, const QMargins& frame) {
    const QRect room = screen - frame;
    const QSize size = wanted.size().boundedTo(room.size());
    const int left = std::clamp(wanted.left(), room.left(), room.left() + room.width() - size.width());
    const int top = std::clamp(wanted.top(), room.top(), room.top() + room.height() - size.height());
    return {QPoint(left, top), size};
}

void fitOnScreen(QWidget& window) {
    if (window.isMaximized() || window.isFullScreen())
        return;
    const bool hasPlace = window.testAttribute(Qt::WA_Moved);
    // A place that was stored has already had room for the real frame.
    if (!window.isVisible() && hasPlace && window.screen()->availableGeometry().contains(window.geometry()))
        return;
    constexpr QMargins generousFrame(5, 38, 5, 5);
    const QMargins frame = window.isVisible() ? window.windowHandle()->frameMargins() : generousFrame;
    const QRect fitted = fittedInto(window.screen()->availableGeometry(), window.geometry(), frame);
    // A window that has no place yet leaves the choice of one to the window manager.
    if (!window.isVisible() && !hasPlace)
        window.resize(fitted.size());
    else if (fitted != window.geometry())
        window.setGeometry(fitted);
}

} // namespace jostle
