#pragma once

#include "document/history.h"
#include "document/workspace.h"
#include "exports/command_text.h"

#include <QMenu>

namespace jostle {

class Messages;

/// Undo, redo and "Copy as command".
class EditMenu : public QMenu {
public:
    /// `shown` says what is on screen.
    EditMenu(Workspace& work, Messages& messages, std::function<QStringList()> commands, QWidget* parent);

    /// Copies the lines, or says why there are none.
    void copy(const std::function<QStringList()>& commands);

private:
    bool eventFilter(QObject* receiver, QEvent* event) override;

    Workspace& work_;
    Messages& messages_;
    std::function<QStringList()> commands_;
    History history_;
};

} // namespace jostle
