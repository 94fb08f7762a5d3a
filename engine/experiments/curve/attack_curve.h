#pragma once

#include "experiments/common/curve_results.h"

namespace jostle {

struct AttackCurveRequest {
    AttackChoice attack;
    std::vector<double> eps;
    uint64_t seed = 0;
    std::optional<CurveSubject> subject;
    /// The attack drives the whole set towards this class. One image has the target of its subject.
    std::optional<int> target;

    bool operator==(const AttackCurveRequest&) const = default;
};

Fields fieldsOf(AttackCurveRequest& request);

/// Measures the share of all samples that are right when clean and still right after an untargeted attack.
/// With a target, it measures the share that reach it, among the samples of the other classes.
/// With a subject, it measures the probability of that image's class.
Curve attackCurve(const Study& study, const AttackCurveRequest& request, const Control& control = {},
                  const Observer<Curve>& observer = {});

/// Returns the median over the samples that are right when clean.
std::optional<double> medianBreakingEps(const Curve& curve);

/// Returns that median for a minimum-norm attack, for which it is the distance to a wrong answer.
std::optional<double> medianDistance(const AttackChoice& attack, const Curve& curve);

Curve::Measure measureOf(const Study& study, const AttackCurveRequest& request);

/// Combines attacks with one goal on one set in one norm, at the points that all have. A sample holds only if
/// it holds under all of them.
Curve worstCase(const std::vector<Curve>& curves);

struct CurveKind : KindDefaults {
    using Request = AttackCurveRequest;
    using Result = Curve;
    static constexpr std::string_view name = "curve";
    static constexpr std::string_view title = "ε curve";
    static constexpr std::string_view help = "Measure accuracy against ε";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    /// Returns the request that follows the view's image, even if a whole set is open.
    static Request requestForImage(const View& view, const Ranges& ranges);

    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Curve& curve);
    static Curve compute(const Study& study, const Request& request, const RunContext& context,
                         const Observer<Curve>& observer);
    static Table table(const Study& study, const Request& request, const Curve& curve);
    static Json json(const Study& study, const Request& request, const Curve& curve);
    static ComparedNumbers numbers(const Curve& curve) { return curveNumbers(curve); }

    static void validatePin(const Curve& curve) { validatePoints(curve); }
    static std::string pinTitle(const Request& request) { return request.attack.title(); }
    static Table pinTable(const Request& request, const Curve& curve);

    static bool isShared(const Request& request) { return !request.subject; }
    static bool goesSampleBySample(const Request& request) { return !request.subject; }
    static bool sharePlace(const Request& first, const Request& second) {
        return first.subject.has_value() == second.subject.has_value();
    }
};

} // namespace jostle
