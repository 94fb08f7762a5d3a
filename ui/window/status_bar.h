#pragma once

#include "document/workspace.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace jostle {

/// What is being worked on, how long it has left, and a way to stop it.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Workspace& work);

private:
    bool any(LiveJob::State state) const;

    void stopOrRestart();
    void refresh();

    Document& document_;
    LiveComparison& comparison_;
    std::vector<LiveJob*> jobs_;
    QLabel* text_;
    QProgressBar* progress_;
    QPushButton* stop_;
    QLabel* timing_;
};

} // namespace jostle
