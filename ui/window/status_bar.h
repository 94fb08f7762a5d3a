#pragma once

#include "document/live_comparison.h"
#include "document/live_curve.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace jostle {

/// What is being worked on, how long it has left, and a way to stop it.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    StatusBar(Document& document, LiveComparison& comparison, std::vector<LiveCurve*> curves);

private:
    bool any(LiveCurve::State state) const;
    QString progressText(const LiveCurve& curve) const;
    void stopOrRestart();
    void refresh();

    Document& document_;
    LiveComparison& comparison_;
    std::vector<LiveCurve*> curves_;
    QLabel* text_;
    QProgressBar* progress_;
    QPushButton* stop_;
    QLabel* timing_;
};

} // namespace jostle
