#include "project/reopening.h"

#include "project/validation.h"

#include <algorithm>

namespace jostle {

Warnings prepareToShow(Project& project, const Study& study, const Control& control) {
    const Fingerprint now = fingerprintOf(study, control);
    Warnings changes = changesSince(project.hashes, now, study.request);
    project.view = fitted(study, project.view, control);
    if (project.ranges && (!changes.empty() || !rangesFit(*project.ranges, project.view)))
        project.ranges.reset();
    // This adds the scales that the file lacks, and keeps those that it has.
    if (project.ranges)
        project.ranges->eps.byNorm.merge(suggestEpsScales(study, control).byNorm);

    std::vector<Experiment> shown;
    for (Experiment& experiment : project.experiments) {
        // A training run has data of its own, which the Train page compares once it has read them.
        const bool trains = experiment.as<TrainingKind>() != nullptr;
        const bool isOwn = experiment.study == project.study;
        const bool isSecond = std::ranges::any_of(shown, [&](const Experiment& other) {
            return other.pin.empty() && other.sharesPlaceWith(experiment);
        });
        experiment.isStale = isOwn && !trains && !changesSince(experiment.hashes, now, study.request).empty();

        const bool isDisplaced = experiment.isStale || isSecond || !isOwn;
        if (experiment.pin.empty() && isDisplaced && !trains && experiment.canBePinned())
            experiment.pin = (experiment.isStale ? "As saved: " : "") + experiment.pinTitle();
        // No page but Results can show a transfer.
        if (experiment.pin.empty() && experiment.as<TransferKind>() != nullptr)
            experiment.pin = experiment.pinTitle();
        // Otherwise the curve would count towards the worst case of today's samples.
        auto* curve = experiment.as<CurveKind>();
        if (curve != nullptr && curve->result && experiment.isStale && !experiment.listing)
            curve->result->breaking.clear();

        if (!experiment.pin.empty())
            experiment.validatePin();
        else if (experiment.isStale)
            continue;
        else if (isOwn)
            experiment.validate(study);
        shown.push_back(std::move(experiment));
    }
    project.experiments = std::move(shown);
    project.hashes = now;
    return changes;
}

} // namespace jostle
