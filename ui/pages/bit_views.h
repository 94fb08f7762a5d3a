#pragma once

#include "document/workspace.h"

#include <QWidget>

namespace jostle {

class Messages;

/// Says why a job of the Weights page has nothing to show yet.
QString noteOf(const Document& document, const LiveJob& job);

/// The map of bit positions by tensor, under its number format and its rate of flips.
class BitMapView : public QWidget {
    Q_OBJECT

public:
    BitMapView(Workspace& work, Messages& messages, QWidget* exportButton);
};

/// The search for the fewest bits, whose answer can be taken over as rules.
class FewestBitsView : public QWidget {
    Q_OBJECT

public:
    FewestBitsView(Workspace& work, Messages& messages, QWidget* exportButton);

Q_SIGNALS:
    void takenOver();

private:
    void takeOver();

    Document& document_;
    const LiveExperiment& search_;
};

} // namespace jostle
