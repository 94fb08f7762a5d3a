#pragma once

#include <QObject>

namespace jostle {

class Messages;

/// Says why a command can't run yet, when its keys are pressed or its greyed control is clicked. The reasons
/// come from `setExcuse`.
class Excuses : public QObject {
public:
    Excuses(Messages& messages, QWidget* window);

private:
    bool eventFilter(QObject* receiver, QEvent* event) override;
    void explain(const QObject* control);

    Messages& messages_;
    QWidget* window_;
};

} // namespace jostle
