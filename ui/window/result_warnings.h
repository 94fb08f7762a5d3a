#pragma once

#include "document/workspace.h"

#include <QTimer>

namespace jostle {

class Messages;

/// Keeps the results' warnings behind the badge. They wait until the sliders rest, so that it doesn't
/// flicker.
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
