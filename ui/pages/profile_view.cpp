#include "pages/profile_view.h"

#include "presenters/corruption.h"

namespace jostle {

ProfileView::ProfileView(Workspace& work) : document_(work.document), profile_(work.corruptionProfile()) {
    setObjectName("corruptionProfile");
    connect(&profile_, &LiveJob::changed, this, &ProfileView::refresh);
    connect(&document_, &Document::viewChanged, this, &ProfileView::markSlider);
    connect(this, &HeatMapView::picked, this, [this](QPoint cell) {
        if (const auto choice = choiceOfCell(profile_.run<CorruptionKind>().request, cell))
            document_.changeView([&](View& view) { view.comparison.corruption = *choice; });
    });
    refresh();
}

void ProfileView::showEvent(QShowEvent* /*event*/) {
    profile_.setWatched(true);
}

void ProfileView::hideEvent(QHideEvent* /*event*/) {
    profile_.setWatched(false);
}

void ProfileView::refresh() {
    QString note = document_.whyNotExplore();
    if (note.isEmpty())
        note = qt(whyNoCorruptions(*document_.study()));
    showMap(profile_.chart<HeatMap>("Accuracy by corruption"), note.isEmpty() ? profile_.note() : note);
    markSlider();
}

void ProfileView::markSlider() {
    const CorruptionRequest& request = profile_.run<CorruptionKind>().request;
    mark(map().cells.empty() ? std::nullopt : cellOfChoice(request, document_.view().comparison.corruption));
}

} // namespace jostle
