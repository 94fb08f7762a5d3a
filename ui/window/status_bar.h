#pragma once

#include "document/workspace.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace jostle {

/// What is being worked on, how long it has left, and a way to stop it or to go on.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Workspace& work);

    /// While no work is going on, the bar can tell the verdict on the current image.
    void setTellsVerdict(bool tells);

private:
    std::vector<LiveJob*> jobsThatAre(LiveJob::State state) const;
    QString statusText() const;
    void stopOrRestart();
    void refreshRestButton();
    void refresh();

    Document& document_;
    LiveComparison& comparison_;
    std::vector<LiveJob*> jobs_;
    QLabel* text_;
    QProgressBar* progress_;
    QPushButton* rest_;
    QPushButton* stop_;
    QLabel* timing_;
    bool tellsVerdict_ = true;
};

} // namespace jostle
