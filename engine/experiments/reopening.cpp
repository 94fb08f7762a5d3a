#include "experiments/reopening.h"

#include "experiments/fitting.h"

namespace jostle {
namespace {

std::string titleOfCurve(const Part& part) {
    const auto* attack = std::get_if<AttackCurveRequest>(&part.question);
    return fmt::format("{} · {}",
                       attack != nullptr ? attack->attack.title()
                                         : std::get<NoiseCurveRequest>(part.question).noise.title(),
                       modelTitle(part.study.model));
}

bool rangesFit(const Ranges& ranges, const View& view) {
    try {
        for (const Scale* scale : {&ranges.eps.linf, &ranges.eps.l2, &ranges.gaussian})
            if (!std::ranges::is_sorted(scale->grid) || scale->smallest() <= 0 || scale->start < 0)
                return false;
        for (const std::optional<Scale>& scale : {ranges.noise, ranges.suggestedNoise})
            for (const double level : scale.value_or(Scale()).grid)
                view.comparison.noise.model().unit.check(level);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

} // namespace

bool areOfOneKind(const Question& first, const Question& second) {
    const auto* curve = std::get_if<AttackCurveRequest>(&first);
    return first.index() == second.index() &&
           (curve == nullptr ||
            curve->subject.has_value() == std::get<AttackCurveRequest>(second).subject.has_value());
}

Warnings prepareToShow(Experiment& experiment, const Study& study, const Control& control) {
    const Fingerprint now = fingerprintOf(study, control);
    Warnings changes = changesSince(experiment.hashes, now, study.request);
    experiment.view = fitted(study, experiment.view);
    if (experiment.ranges && (!changes.empty() || !rangesFit(*experiment.ranges, experiment.view)))
        experiment.ranges.reset();

    std::vector<Part> shown;
    for (Part& part : experiment.parts) {
        const bool isOwn = part.study == experiment.study;
        const bool trains = std::holds_alternative<TrainingOrder>(part.question);
        const bool isStale = isOwn && !changesSince(part.hashes, now, study.request).empty();
        const bool isSecond = std::ranges::any_of(shown, [&](const Part& other) {
            return other.pin.empty() && areOfOneKind(other.question, part.question);
        });
        if (auto* curve = std::get_if<Curve>(&part.answer)) {
            if (part.pin.empty() && (isStale || isSecond || !isOwn))
                part.pin = (isStale ? "As saved: " : "") + titleOfCurve(part);
            // Or it would count towards the worst case of today's samples.
            if (isStale)
                curve->breaking.clear();
        }
        if (!part.pin.empty())
            checkPin(part);
        else if (isStale && !trains)
            continue;
        else if (isOwn)
            checkFits(study, part);
        shown.push_back(std::move(part));
    }
    experiment.parts = std::move(shown);
    experiment.hashes = now;
    return changes;
}

} // namespace jostle
