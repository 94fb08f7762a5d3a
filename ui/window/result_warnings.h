#pragma once

#include "document/workspace.h"

#include <QTimer>

namespace jostle {

class Banners;

/// Shows the results' warnings as banners. Those move the page, so they wait until the sliders rest.
class ResultWarnings : public QObject {
    Q_OBJECT

public:
    ResultWarnings(Workspace& work, Banners& banners);

private:
    void post();

    Workspace& work_;
    Banners& banners_;
    QTimer settled_;
    Warnings posted_;
};

} // namespace jostle
