#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/noise/noise_curve.h"
#include "settings/stored_json.h"

namespace jostle {

Fields fieldsOf(NoiseCurveRequest& request) {
    const auto suggestLevels = [&request](const Study& study, const Control& control) {
        return suggestNoiseScale(study, request.noise, control).grid;
    };
    return joined({noiseFields(request.noise),
                   {levelsField(request.levels, request.noise, suggestLevels), trialsField(request.trials),
                    seedField(request.seed)},
                   subjectFields(request.subject, {"index", "label"}),
                   {storedField(request.quickStart, {.key = "quick_start"})}});
}

std::optional<NoiseCurveRequest> NoiseKind::requestFor(const Study& study, const View& view,
                                                       const Ranges& ranges) {
    if (!ranges.noise)
        return std::nullopt;
    const ComparisonRequest& shown = view.comparison;
    Request request{.noise = shown.noise,
                    .levels = ranges.noise->grid,
                    .trials = view.trials,
                    .seed = shown.seed,
                    .quickStart = true};
    if (study.samples.size() == 1)
        request.subject = CurveSubject{.label = shown.label};
    return request;
}

void NoiseKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    validateNoise(study, request.noise, request.levels, request.trials);
    if (const std::optional<CurveSubject>& subject = request.subject)
        validateSubject(study, subject->sample, subject->label, subject->target, subject->mask.get());
}

void NoiseKind::validateResult(const Study& study, const Request& request, const Curve& curve) {
    validateCurve(study, curve, request.levels.size());
}

Curve NoiseKind::compute(const Study& study, const Request& request, const RunContext& context,
                         const Observer<Curve>& observer) {
    return noiseCurve(study, request, context.control, observer);
}

Table NoiseKind::table(const Study& study, const Request& /*request*/, const Curve& curve) {
    return curveTable(study, curve, CurveAxis::Level);
}

Table NoiseKind::pinTable(const Request& /*request*/, const Curve& curve) {
    return curveTable({{.curve = curve}}, CurveAxis::Level);
}

Json NoiseKind::json(const Study& /*study*/, const Request& request, const Curve& curve) {
    Json json = curveJson(curve, CurveAxis::Level);
    for (const int points : reportedLosses) {
        const std::optional<LossLevel> loss = levelOfLoss(curve, request.noise.model().unit, points / 100.0);
        json["losses"].push_back({{"points", points},
                                  {"level", loss ? Json(plainLevel(loss->level)) : Json()},
                                  {"upper_bound", loss && loss->isUpperBound}});
    }
    return json;
}

} // namespace jostle
