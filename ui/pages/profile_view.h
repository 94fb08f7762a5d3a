#pragma once

#include "document/workspace.h"
#include "widgets/heat_map_view.h"

namespace jostle {

/// The map of all corruptions at all severities, whose cells set the image's slider. It is measured while it
/// is in view.
class ProfileView : public HeatMapView {
    Q_OBJECT

public:
    explicit ProfileView(Workspace& work);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();
    void markSlider();

    Document& document_;
    LiveExperiment& profile_;
};

} // namespace jostle
