#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/curve/attack_curve.h"

#include <cmath>

namespace jostle {
namespace {

/// One flag serves both: it gives the target of the one image if there is one, and else that of the set.
Field setOrImageTargetField(AttackCurveRequest& request) {
    const auto ofEither = [&request] {
        return targetField(request.subject ? request.subject->target : request.target);
    };
    Field target = targetField(request.target);
    target.sinceVersion = 3;
    target.heading = attackHeading;
    target.parse = [ofEither](const Words& words, const Study* study) { ofEither().parse(words, study); };
    target.spell = [ofEither](const Study* study) { return ofEither().spell(study); };
    target.echo = [&request](Json& settings) {
        if (request.target)
            settings["target"] = *request.target;
    };
    return target;
}

} // namespace

Fields fieldsOf(AttackCurveRequest& request) {
    const auto suggestEps = [&request](const Study& study, const Control& control) {
        return suggestEpsScales(study, control).of(request.attack.norm).grid;
    };
    return joined({attackFields(request.attack),
                   {epsListField(request.eps, suggestEps), seedField(request.seed)},
                   subjectFields(request.subject, {"index", "label", "mask"}),
                   {setOrImageTargetField(request)}});
}

std::optional<AttackCurveRequest> CurveKind::requestFor(const Study& study, const View& view,
                                                        const Ranges& ranges) {
    if (study.samples.size() == 1)
        return requestForImage(view, ranges);
    const ComparisonRequest& shown = view.comparison;
    return Request{shown.attack, ranges.eps.of(shown.attack.norm).grid, shown.seed};
}

AttackCurveRequest CurveKind::requestForImage(const View& view, const Ranges& ranges) {
    const ComparisonRequest& shown = view.comparison;
    const std::vector<double>& grid = ranges.eps.of(shown.attack.norm).grid;
    const bool isCheap = attackNamed(shown.attack.name).kind != Attack::Kind::Iterative;
    // The further points show where classes cross.
    return {shown.attack, isCheap ? refined(grid, shown.attack.norm, 3) : grid, shown.seed,
            CurveSubject{shown.sample, shown.label, shown.target, shown.mask}};
}

void CurveKind::validate(const Study& study, const Request& request) {
    validateAttack(study, request.attack, request.eps);
    requireFit(!request.target || !request.subject, "target");
    validateSubject(study, 0, {}, request.target, nullptr);
    if (const std::optional<CurveSubject>& subject = request.subject)
        validateSubject(study, subject->sample, subject->label, subject->target, subject->mask.get());
}

void CurveKind::validateResult(const Study& study, const Request& request, const Curve& curve) {
    validateCurve(study, curve, request.eps.size());
}

Curve CurveKind::compute(const Study& study, const Request& request, const RunContext& context,
                         const Observer<Curve>& observer) {
    return attackCurve(study, request, context.control, observer);
}

Table CurveKind::table(const Study& study, const Request& /*request*/, const Curve& curve) {
    return curveTable(study, curve, CurveAxis::Eps);
}

Table CurveKind::pinTable(const Request& /*request*/, const Curve& curve) {
    return curveTable({{.curve = curve}}, CurveAxis::Eps);
}

Json CurveKind::json(const Study& study, const Request& request, const Curve& curve) {
    Json json = curveJson(curve, CurveAxis::Eps);
    for (const Rival& rival : curve.rivals)
        json["rivals"].push_back({{"index", rival.index},
                                  {"label", className(study, rival.index)},
                                  {"probabilities", rival.probabilities}});
    if (const std::optional<double> median = medianDistance(request.attack, curve))
        json["median_distance"] = *median;
    return json;
}

} // namespace jostle
