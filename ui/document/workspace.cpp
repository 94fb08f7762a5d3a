#include "document/workspace.h"

namespace jostle {
namespace {

template <FollowsView Kind>
std::optional<AnyRun> wishOf(const Study& study, const View& view, const Ranges& ranges) {
    std::optional<typename Kind::Request> request = Kind::requestFor(study, view, ranges);
    if (!request)
        return std::nullopt;
    return Run<Kind>{std::move(*request)};
}

std::optional<AnyRun> wishOfImageCurve(const Study& study, const View& view, const Ranges& ranges) {
    // With one image open, the first curve is that image's already.
    if (study.samples.size() == 1)
        return std::nullopt;
    return Run<CurveKind>{CurveKind::requestForImage(view, ranges)};
}

} // namespace

Workspace::Workspace() {
    forEachKind([this]<class Kind>(Kind) {
        if constexpr (FollowsView<Kind>)
            experiments_.emplace_back(document, pins, Run<Kind>(), wishOf<Kind>);
    });
    experiments_.emplace_back(document, pins, Run<CurveKind>{{.subject = CurveSubject()}}, wishOfImageCurve);

    // Several pages use these two, so they run whichever page is in view.
    live<CurveKind>().setWatched(true);
    live<NoiseKind>().setWatched(true);
}

std::vector<LiveJob*> Workspace::jobs() {
    std::vector<LiveJob*> all;
    for (LiveExperiment& experiment : experiments_)
        all.push_back(&experiment);
    all.insert(all.end(), {&epsFinder, &training});
    return all;
}

} // namespace jostle
