#pragma once

#include "experiments/common/curve.h"
#include "experiments/common/kind.h"

/// What the kinds "curve", "noise" and "corrupt" all do with their results.
namespace jostle {

/// What a curve runs along.
enum class CurveAxis {
    Eps,
    Level, ///< This is the level of weight noise.
    Severity,
    Geometry, ///< This is the level of a geometric corruption.
    Flips
};

/// Returns "eps", "level", "severity" or "flips".
std::string nameOf(CurveAxis axis);

struct NamedCurve {
    std::string name;
    Curve curve;
    bool isRival = false; ///< A rival is another class or head of the first curve.
};

Curve::Measure measureOf(const Study& study, const std::optional<CurveSubject>& subject);

/// Returns null if the curve has no point at `x`.
const CurvePoint* pointAt(const Curve& curve, double x);

/// Makes the point for `count` of `total` samples, with its Wilson interval.
CurvePoint shareAt(double x, size_t count, size_t total);

/// Returns the scores of the samples at one point. They are null unless they give that point's value, as in a
/// stopped or an older curve they may not.
SampleScores scoresAt(const Curve& curve, const CurvePoint& point);

/// Returns the curves of the other classes of one image, or those of the other heads under noise.
std::vector<NamedCurve> rivalsOf(const Study& study, const Curve& curve);

/// The table has a row for each point. The rivals of a lone curve are further columns. With several curves, a
/// first column names them.
Table curveTable(const std::vector<NamedCurve>& curves, CurveAxis axis);
Table curveTable(const Study& study, const Curve& curve, CurveAxis axis);

Json curveJson(const Curve& curve, CurveAxis axis);
ComparedNumbers curveNumbers(const Curve& curve);

/// Refuses points that no plot could show.
void validatePoints(const Curve& curve);
/// Also refuses a curve that doesn't fit the study, or has more points than were asked for.
void validateCurve(const Study& study, const Curve& curve, size_t askedPoints);

} // namespace jostle
