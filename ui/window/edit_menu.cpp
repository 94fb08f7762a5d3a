#include "window/edit_menu.h"

#include "widgets/controls.h"
#include "widgets/messages.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QLineEdit>

namespace jostle {

EditMenu::EditMenu(Workspace& work, Messages& messages, std::function<QStringList()> commands,
                   QWidget* parent)
    : QMenu("&Edit", parent), work_(work), messages_(messages), commands_(std::move(commands)),
      history_(work.document, work.trainingSetup, work.runs) {
    QAction* undo = addAction("&Undo", QKeySequence::Undo, &history_, &History::undo);
    QAction* redo = addAction("&Redo", &history_, &History::redo);
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    const auto enable = [=, this] {
        setExcuse(undo, history_.canUndo() ? "" : "There is no change to undo.");
        setExcuse(redo, history_.canRedo() ? "" : "There is no change to redo.");
    };
    connect(&history_, &History::changed, this, enable);
    enable();
    addSeparator();
    addAction("Copy as &command", QKeySequence("Ctrl+K"), this, [this] { copy(commands_); });
    QApplication::instance()->installEventFilter(this);
}

bool EditMenu::eventFilter(QObject* receiver, QEvent* event) {
    switch (event->type()) {
    case QEvent::ShortcutOverride: {
        // A field keeps these keys only while something is being typed into it.
        const auto* field = qobject_cast<QLineEdit*>(receiver);
        const auto* key = static_cast<QKeyEvent*>(event);
        return field != nullptr && !field->isModified() &&
               (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo));
    }
    // A step runs from one press to the next, so that a drag or a held key is one.
    case QEvent::KeyPress:
        if (!static_cast<QKeyEvent*>(event)->isAutoRepeat())
            history_.endStep();
        break;
    case QEvent::MouseButtonPress:
    case QEvent::MouseButtonDblClick:
    case QEvent::Shortcut:
    case QEvent::Wheel:
        history_.endStep();
        break;
    default:
        break;
    }
    return false;
}

void EditMenu::copy(const std::function<QStringList()>& commands) {
    const QString topic = "export";
    QStringList lines;
    try {
        lines = commands();
    } catch (const InputError& error) {
        messages_.post(topic, {Notice::Level::Info, "There is no command to copy. " + qt(error.what())});
        return;
    }
    const QString text = lines.join('\n');
    QApplication::clipboard()->setText(text);
    QString message =
        lines.size() == 1 ? "Copied the command." : QString("Copied %1 commands.").arg(lines.size());
    const auto isPartial = [](const LiveJob* job) { return job->state() == LiveJob::State::Sampled; };
    if (std::ranges::any_of(work_.jobs(), isPartial))
        message += " A command measures the whole set, and not only the first sample.";
    if (text.contains(qt("--mask " + maskFileName)))
        message += " Save the mask as " + qt(maskFileName) + " in the folder where you run it.";
    messages_.post(topic, {Notice::Level::Info, message});
}

} // namespace jostle
