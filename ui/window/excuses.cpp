#include "window/excuses.h"

#include "widgets/controls.h"
#include "widgets/messages.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMenu>

namespace jostle {

Excuses::Excuses(Messages& messages, QWidget* window)
    : QObject(window), messages_(messages), window_(window) {
    setObjectName("excuses");
    QApplication::instance()->installEventFilter(this);
}

bool Excuses::eventFilter(QObject* receiver, QEvent* event) {
    // Keys that no enabled command and no control has taken end up at the window.
    if (event->type() == QEvent::KeyPress && receiver == window_) {
        const QKeySequence keys(static_cast<QKeyEvent*>(event)->keyCombination());
        for (const QAction* action : window_->findChildren<QAction*>())
            if (action->shortcuts().contains(keys))
                explain(action);
    } else if (event->type() == QEvent::MouseButtonPress) {
        if (const auto* menu = qobject_cast<QMenu*>(receiver))
            explain(menu->actionAt(static_cast<QMouseEvent*>(event)->position().toPoint()));
        else
            explain(receiver);
    }
    return false;
}

void Excuses::explain(const QObject* control) {
    if (control != nullptr && !excuseOf(control).isEmpty())
        messages_.post("excuse", {Notice::Level::Info, excuseOf(control)});
}

} // namespace jostle
