#pragma once

#include "document/workspace.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QTreeWidget;

namespace jostle {

class PlotView;

/// The search for the worst bits: its accuracy against flips, above the list of those flips.
class WorstBitsView : public QWidget {
    Q_OBJECT

public:
    WorstBitsView(Workspace& work, PlotView* plot);

Q_SIGNALS:
    /// The user wants to see the weight at this place in row-major order.
    void weightPicked(const std::string& tensor, size_t place);

private:
    QLayout* makeControls();
    void showResult();
    void followCurrentFlip();
    void pickCurrentWeight();
    /// Returns the row that is current in the list, or −1.
    int currentFlip() const;

    Document& document_;
    const LiveExperiment& search_;
    PlotView* plot_;
    QLabel* verdict_;
    QTreeWidget* flips_;
    QPushButton* showWeight_;
};

} // namespace jostle
