#include "experiments/common/validation.h"
#include "experiments/corruption/corruption_profile.h"
#include "io/rounding.h"

#include <algorithm>

namespace jostle {
namespace {

/// While the slider has an attack, its curve of corruptions is the one that it would get first.
CorruptionChoice choiceOfSlider(const View& view) {
    const CorruptionChoice& chosen = view.comparison.corruption;
    return chosen.isOn() ? chosen : CorruptionChoice{allCorruptions().front().name};
}

/// Calls `visit` for each point that was asked for and is measured, in the order of the request.
void forEachAskedPoint(const CorruptionRequest& request, const CorruptionProfile& profile,
                       const std::function<void(size_t place, const CurvePoint&)>& visit) {
    for (size_t place = 0; place < profile.curves.size(); ++place)
        for (const double level : request.levelsOf(request.corruption(place)))
            if (const CurvePoint* point = pointAt(profile.curves[place], level))
                visit(place, *point);
}

/// Scripts find "accuracy" also where it is measured against the clean predictions.
std::string measureKeyOf(const CorruptionRequest& request) {
    return request.subject ? "probability" : "accuracy";
}

} // namespace

std::vector<double> CorruptionKind::sliderLevels(const CorruptionChoice& choice) {
    const LevelScale& scale = choice.corruption().scale;
    std::vector<double> levels = scale.standard;
    // A typed level may lie past the standard ones. The steps are coarse, so that a drag starts no new curve.
    while (levels.back() < choice.level && levels.back() < scale.highest)
        levels.push_back(std::min(2 * levels.back(), scale.highest));
    if (levels.front() > 0)
        levels.insert(levels.begin(), 0);
    return levels;
}

std::optional<CorruptionRequest> CorruptionKind::requestFor(const Study& study, const View& view,
                                                            const Ranges& /*ranges*/) {
    if (!whyNoCorruptions(study).empty())
        return std::nullopt;
    if (study.samples.size() == 1)
        return requestForImage(view);
    const CorruptionChoice choice = choiceOfSlider(view);
    return Request::of(choice.name, choice.worst, sliderLevels(choice), view.comparison.seed);
}

CorruptionRequest CorruptionKind::requestForImage(const View& view) {
    // One image is cheap, so its curve has further points, to show where classes cross.
    const CorruptionChoice choice = choiceOfSlider(view);
    const int steps = choice.worst ? 1 : 4;
    std::vector<double> levels{0};
    for (const double level : sliderLevels(choice)) {
        const double last = levels.back();
        for (int step = 1; step <= steps && level > 0; ++step)
            levels.push_back(roundToDigits(std::lerp(last, level, static_cast<double>(step) / steps), 6));
    }
    Request request = Request::of(choice.name, choice.worst, levels, view.comparison.seed);
    request.subject = CurveSubject{view.comparison.sample, view.comparison.label};
    return request;
}

bool CorruptionKind::sharePlace(const Request& first, const Request& second) {
    const bool isProfile = first.corruptions.size() > 1;
    if (isProfile != (second.corruptions.size() > 1))
        return false;
    return isProfile || first.subject.has_value() == second.subject.has_value();
}

void CorruptionKind::validate(const Study& study, const Request& request) {
    constexpr size_t mostLevels = 1000;
    requireCorruptible(study);
    requireFit(!request.corruptions.empty(), "list of corruptions");
    bool hasGrid = false;
    for (size_t place = 0; place < request.corruptions.size(); ++place) {
        const Corruption& corruption = request.corruption(place);
        const std::vector<double>& levels = request.levelsOf(corruption);
        if (levels.empty() || levels.size() > mostLevels)
            refuse("A corruption is measured at 1 to {} levels.", mostLevels);
        for (const double level : levels)
            validateLevel(corruption, level);
        hasGrid = hasGrid || corruption.isGeometric();
    }
    // A file may have these lists where the flags would have been refused.
    if (!hasGrid && !request.levels.empty())
        refuse("Levels are for rotate, shift and scale. The other corruptions take severities.");
    if (request.leading().isGeometric() && request.severities != Request().severities)
        refuse("rotate, shift and scale have no severities. They take levels.");
    if (request.worst && !hasGrid)
        refuse("Only rotate, shift and scale have a worst case.");
    if (const std::optional<CurveSubject>& subject = request.subject) {
        requireFit(!subject->target && !subject->mask, "image");
        validateSubject(study, subject->sample, subject->label, {}, nullptr);
    }
}

void CorruptionKind::validateResult(const Study& study, const Request& request, const Result& profile) {
    requireFit(!profile.curves.empty() && profile.curves.size() <= request.corruptions.size(), "profile");
    // Each curve has the clean point too.
    validateCurve(study, profile.overall, request.levelsOf(request.leading()).size() + 1);
    for (size_t place = 0; place < profile.curves.size(); ++place)
        validateCurve(study, profile.curves[place], request.levelsOf(request.corruption(place)).size() + 1);
}

CorruptionProfile CorruptionKind::compute(const Study& study, const Request& request,
                                          const RunContext& context, const Observer<Result>& observer) {
    return corruptionProfile(study, request, context.control, observer);
}

Table CorruptionKind::table(const Study& /*study*/, const Request& request, const Result& profile) {
    Table table{{"corruption", "severity", "level", measureKeyOf(request), "low", "high", "samples"}};
    forEachAskedPoint(request, profile, [&](size_t place, const CurvePoint& point) {
        const std::string level = fmt::format("{}", point.x);
        table.push_back({request.corruptions[place], request.corruption(place).isGeometric() ? "" : level,
                         level, fmt::format("{:.6g}", point.value), fmt::format("{:.6g}", point.band.low),
                         fmt::format("{:.6g}", point.band.high), std::to_string(profile.samples)});
    });
    return table;
}

Table CorruptionKind::pinTable(const Request& request, const Result& profile) {
    return curveTable({{.curve = profile.overall}}, request.axis());
}

Json CorruptionKind::json(const Study& /*study*/, const Request& request, const Result& profile) {
    const std::string key = measureKeyOf(request);
    Json corruptions = Json::array();
    for (size_t place = 0; place < profile.curves.size(); ++place) {
        const Corruption& corruption = request.corruption(place);
        corruptions.push_back({{"name", corruption.name},
                               {"unit", corruption.scale.name},
                               {"worst", request.worst && corruption.isGeometric()},
                               {"points", Json::array()}});
    }
    forEachAskedPoint(request, profile, [&](size_t place, const CurvePoint& point) {
        const Json severity = request.corruption(place).isGeometric() ? Json() : Json(point.x);
        corruptions[place]["points"].push_back({{"severity", severity},
                                                {"level", point.x},
                                                {key, point.value},
                                                {"low", point.band.low},
                                                {"high", point.band.high}});
    });
    return {{"samples", profile.samples},
            {"measure", nameOf(profile.overall.measure)},
            {"clean_" + key, profile.overall.points.front().value},
            {"mean_" + key, profile.mean()},
            {"corruptions", corruptions}};
}

ComparedNumbers CorruptionKind::numbers(const Result& profile) {
    ComparedNumbers numbers = curveNumbers(profile.overall);
    for (const Curve& curve : profile.curves)
        std::ranges::copy(curveNumbers(curve).values, std::back_inserter(numbers.values));
    return numbers;
}

} // namespace jostle
