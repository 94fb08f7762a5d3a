#include "experiments/common/curve_results.h"

#include "experiments/common/result_json.h"
#include "experiments/common/validation.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Scripts find "accuracy" also where it is measured against the clean predictions.
std::string valueKeyOf(const Curve& curve) {
    return curve.measure == Curve::Measure::Agreement ? "accuracy" : std::string(nameOf(curve.measure));
}

std::vector<std::string> rowOf(const Curve& curve, const CurvePoint& point, CurveAxis axis) {
    std::vector<std::string> row{fmt::format("{}", plainLevel(point.x))};
    for (const double value : {point.value, point.band.low, point.band.high})
        row.push_back(fmt::format("{:.6g}", value));
    if (axis == CurveAxis::Level)
        row.push_back(fmt::format("{:.6g}", point.deviation));
    row.push_back(std::to_string(curve.samples));
    return row;
}

NamedCurve rivalAlong(const Curve& own, const std::string& name, const std::vector<double>& values) {
    NamedCurve rival{.name = name, .curve = {own.measure}, .isRival = true};
    for (size_t i = 0; i < own.points.size(); ++i)
        rival.curve.points.push_back({own.points[i].x, values[i], {values[i], values[i]}});
    return rival;
}

SampleScores scoresFromBreaking(const Curve& curve, double eps) {
    std::vector<float> scores(curve.breaking.size(), NAN);
    for (size_t sample = 0; sample < scores.size(); ++sample) {
        const bool holds = curve.breaking[sample] > eps;
        if (!std::isnan(curve.breaking[sample]))
            scores[sample] = holds != (curve.measure == Curve::Measure::Success) ? 1 : 0;
    }
    return sharedScores(std::move(scores));
}

} // namespace

const CurvePoint* pointAt(const Curve& curve, double x) {
    const auto point = std::ranges::find(curve.points, x, &CurvePoint::x);
    return point == curve.points.end() ? nullptr : &*point;
}

CurvePoint shareAt(double x, size_t count, size_t total) {
    return {x, static_cast<double>(count) / static_cast<double>(total), wilsonInterval(count, total)};
}

SampleScores scoresAt(const Curve& curve, const CurvePoint& point) {
    const SampleScores scores = point.scores ? point.scores : scoresFromBreaking(curve, point.x);
    double sum = 0;
    size_t count = 0;
    for (const float score : *scores) {
        if (std::isnan(score))
            continue;
        if (score < 0 || score > 1)
            return nullptr;
        sum += score;
        ++count;
    }
    // The scores are floats, and each may be off by its rounding.
    const bool giveTheValue = count > 0 && std::abs(sum / static_cast<double>(count) - point.value) < 1e-7;
    return giveTheValue ? scores : nullptr;
}

std::string nameOf(CurveAxis axis) {
    constexpr const char* names[] = {"eps", "level", "severity", "level", "flips"};
    return names[static_cast<size_t>(axis)];
}

Curve::Measure measureOf(const Study& study, const std::optional<CurveSubject>& subject) {
    if (subject)
        return Curve::Measure::Probability;
    return study.isLabelled() ? Curve::Measure::Accuracy : Curve::Measure::Agreement;
}

std::vector<NamedCurve> rivalsOf(const Study& study, const Curve& curve) {
    std::vector<NamedCurve> rivals;
    rivals.reserve(curve.rivals.size());
    for (const Rival& rival : curve.rivals)
        rivals.push_back(rivalAlong(curve, className(study, rival.index), rival.probabilities));
    for (const Head& head : study.classifier.heads) {
        if (&head == &study.head() || curve.isEmpty() || !curve.points.front().heads.contains(head.name))
            continue;
        std::vector<double> accuracies;
        accuracies.reserve(curve.points.size());
        for (const CurvePoint& point : curve.points)
            accuracies.push_back(point.heads.contains(head.name) ? point.heads.at(head.name) : 0);
        rivals.push_back(rivalAlong(curve, head.name, accuracies));
    }
    return rivals;
}

Table curveTable(const std::vector<NamedCurve>& curves, CurveAxis axis) {
    const bool isNamed = std::ranges::count(curves, false, &NamedCurve::isRival) > 1;
    Table table{{nameOf(axis), valueKeyOf(curves.front().curve), "low", "high"}};
    if (axis == CurveAxis::Level)
        table[0].emplace_back("std");
    table[0].emplace_back("samples");
    if (isNamed)
        table[0].insert(table[0].begin(), "curve");

    for (const NamedCurve& each : curves) {
        if (each.isRival && !isNamed) {
            table[0].push_back(each.name);
            for (size_t row = 1; row < table.size(); ++row)
                table[row].push_back(fmt::format("{:.6g}", each.curve.points[row - 1].value));
            continue;
        }
        for (const CurvePoint& point : each.curve.points) {
            table.push_back(rowOf(each.curve, point, axis));
            if (isNamed)
                table.back().insert(table.back().begin(), each.name);
        }
    }
    return table;
}

Table curveTable(const Study& study, const Curve& curve, CurveAxis axis) {
    std::vector<NamedCurve> curves = rivalsOf(study, curve);
    curves.insert(curves.begin(), {.curve = curve});
    return curveTable(curves, axis);
}

Json curveJson(const Curve& curve, CurveAxis axis) {
    const std::string valueKey = valueKeyOf(curve);
    Json json = {{"samples", curve.samples}, {"measure", nameOf(curve.measure)}, {"points", Json::array()}};
    for (const CurvePoint& point : curve.points) {
        Json entry = {{nameOf(axis), plainLevel(point.x)},
                      {valueKey, point.value},
                      {"low", point.band.low},
                      {"high", point.band.high}};
        if (axis == CurveAxis::Level) {
            entry.update({{"off", point.x == 0}, {"std", point.deviation}, {"trials", point.trials}});
            entry.update(changeJson(point.change));
            for (const auto& [head, value] : point.heads)
                entry["heads"][head] = {{valueKey, value}};
        }
        json["points"].push_back(entry);
    }
    return json;
}

ComparedNumbers curveNumbers(const Curve& curve) {
    std::vector<double> values;
    for (const CurvePoint& point : curve.points) {
        values.push_back(point.value);
        values.insert(values.end(), point.trials.begin(), point.trials.end());
        for (const auto& [head, accuracy] : point.heads)
            values.push_back(accuracy);
    }
    for (const Rival& rival : curve.rivals)
        values.insert(values.end(), rival.probabilities.begin(), rival.probabilities.end());
    return {.values = values, .details = curve.breaking};
}

void validatePoints(const Curve& curve) {
    const auto isShare = [](double value) { return value >= 0 && value <= 1.001; };
    requireFit(!curve.isEmpty(), "curve");
    for (const CurvePoint& point : curve.points) {
        requireFit(std::abs(point.x) < 1e30, "curve");
        requireFit(isShare(point.value) && isShare(point.band.low) && isShare(point.band.high), "curve");
    }
}

void validateCurve(const Study& study, const Curve& curve, size_t askedPoints) {
    validatePoints(curve);
    requireFit(curve.points.size() <= askedPoints && isClassOf(study, curve.label), "curve");
    requireFit(curve.breaking.empty() || curve.breaking.size() == study.samples.size(), "curve");
    for (const Rival& rival : curve.rivals)
        requireFit(isClassOf(study, rival.index) && rival.probabilities.size() == curve.points.size(),
                   "curve");
}

} // namespace jostle
