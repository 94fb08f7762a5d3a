#include "document/workspace.h"

#include "presenters/certificates.h"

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

std::optional<AnyRun> wishOfImageCorruptionCurve(const Study& study, const View& view, const Ranges&) {
    if (study.samples.size() == 1 || !whyNoCorruptions(study).empty())
        return std::nullopt;
    return Run<CorruptionKind>{CorruptionKind::requestForImage(view)};
}

std::optional<AnyRun> wishOfImageProofs(const Study&, const View& view, const Ranges& ranges) {
    std::optional<CertifyRequest> request = CertifyKind::requestForImage(view, ranges);
    if (!request)
        return std::nullopt;
    return Run<CertifyKind>{std::move(*request)};
}

std::optional<AnyRun> wishOfProfile(const Study& study, const View& view, const Ranges&) {
    if (!whyNoCorruptions(study).empty())
        return std::nullopt;
    CorruptionRequest request{.seed = view.comparison.seed};
    if (study.samples.size() == 1)
        request.subject = CurveSubject{.label = view.comparison.label};
    return Run<CorruptionKind>{request};
}

} // namespace

Workspace::Workspace() {
    // Several pages use the curve along the image's slider, so it runs whichever page is in view. This is
    // connected first, so that the curve which the slider has just left doesn't start again.
    QObject::connect(&document, &Document::viewChanged, &document, [this] {
        const bool isCorrupted = document.view().comparison.corruption.isOn();
        live<CurveKind>().setWatched(!isCorrupted);
        live<CorruptionKind>().setWatched(isCorrupted);
        for (LiveExperiment* proofs : {&live<CertifyKind>(), imageProofs_})
            proofs->setWanted(document.view().proves && !isCorrupted);
    });
    forEachKind([this]<class Kind>(Kind) {
        if constexpr (FollowsView<Kind>)
            experiments_.emplace_back(document, runs, Run<Kind>(), wishOf<Kind>);
    });
    atLevel_.emplace(experiments_, document, runs, live<LayersKind>(), live<GridKind>());
    imageCurve_ = &experiments_.emplace_back(document, runs, Run<CurveKind>{{.subject = CurveSubject()}},
                                             wishOfImageCurve);
    imageCorruptionCurve_ =
        &experiments_.emplace_back(document, runs, Run<CorruptionKind>(), wishOfImageCorruptionCurve);
    corruptionProfile_ = &experiments_.emplace_back(document, runs, Run<CorruptionKind>(), wishOfProfile);

    imageProofs_ = &experiments_.emplace_back(document, runs, Run<CertifyKind>(), wishOfImageProofs);
    live<CurveKind>().setFloor(live<CertifyKind>());

    // The curve along the weight noise is used by several pages too.
    live<NoiseKind>().setWatched(true);
    // These are made after the curves, so that they hear of a change once those have taken it in.
    answers_.emplace_back(document, LiveAnswer::Under::Attack, &live<CurveKind>(), &live<CorruptionKind>());
    answers_.emplace_back(document, LiveAnswer::Under::Noise, &live<NoiseKind>());
    answers_.emplace_back(document, LiveAnswer::Under::Both, nullptr);
    constexpr double halfAMinute = 30;
    setSampleSeconds(halfAMinute);
}

void Workspace::setSampleSeconds(double seconds) {
    // The gallery goes through the set in order, so its first images are no fair sample. A check needs them
    // all, and so do the searches for bits.
    for (LiveExperiment& experiment : experiments_)
        if (&experiment != &live<GalleryKind>() && &experiment != &live<CheckKind>() &&
            &experiment != &live<FewestBitsKind>() && &experiment != &live<WorstBitsKind>() &&
            &experiment != imageCurve_ && &experiment != imageCorruptionCurve_ && &experiment != imageProofs_)
            experiment.setSampleSeconds(seconds);
    for (LiveAnswer& answer : answers_)
        answer.setSampleSeconds(seconds);
}

Triptych Workspace::panes() const {
    const LiveComparison::Result& shown = *comparison.result();
    if (!document.view().proves || imageProofs_->study() != shown.study)
        return shown.triptych;
    return withProof(shown.triptych, shown.comparison, imageProofs_->run<CertifyKind>());
}

std::vector<LiveJob*> Workspace::jobs() {
    std::vector<LiveJob*> all;
    for (LiveExperiment& experiment : experiments_)
        all.push_back(&experiment);
    for (LiveAnswer& answer : answers_)
        all.push_back(&answer);
    all.insert(all.end(), {&epsFinder, &training, &queue});
    return all;
}

} // namespace jostle
