#pragma once

#include "presenters/results.h"

#include <QFrame>

class QLabel;
class QTreeWidget;

namespace jostle {

/// Shows how far one run lies above another at each point, with the interval of that difference.
class DifferencePanel : public QFrame {
    Q_OBJECT

public:
    DifferencePanel();

    /// Anything but two runs gives a hint.
    void showRuns(const Runs& runs);
    /// Returns what is shown, without rounding. It is empty while there is no difference.
    const Table& table() const { return table_; }

Q_SIGNALS:
    void changed();

private:
    void showDifferences(const Experiment& first, const Experiment& second);

    QLabel* text_;
    QTreeWidget* rows_;
    Table table_;
};

} // namespace jostle
