#pragma once

#include "document/workspace.h"

#include <QTimer>

namespace jostle {

class Messages;

/// Shows the results' warnings as messages. Those move the page, so they wait until the sliders rest.
class ResultWarnings : public QObject {
    Q_OBJECT

public:
    ResultWarnings(Workspace& work, Messages& messages);

private:
    void post();

    Workspace& work_;
    Messages& messages_;
    QTimer settled_;
    Warnings posted_;
};

} // namespace jostle
