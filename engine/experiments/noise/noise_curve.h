#pragma once

#include "experiments/common/curve_results.h"

namespace jostle {

struct NoiseCurveRequest {
    NoiseChoice noise;
    std::vector<double> levels;
    size_t trials = defaultTrials;
    uint64_t seed = 0;
    std::optional<CurveSubject> subject;
    /// The window sketches the whole curve from a few images first. That ends at the same result, a little
    /// later.
    bool quickStart = false;

    bool operator==(const NoiseCurveRequest&) const = default;
};

Fields fieldsOf(NoiseCurveRequest& request);

Curve noiseCurve(const Study& study, const NoiseCurveRequest& request, const Control& control = {},
                 const Observer<Curve>& observer = {});

/// The losses of accuracy, in points, whose levels are reported.
inline constexpr std::array reportedLosses{1, 5, 10};

struct LossLevel {
    double level;
    bool isUpperBound; ///< The level is the mildest that was measured, so the loss may come sooner.
};

/// Returns the mildest level at which a noise curve is `loss` below its clean value. The level lies between
/// the curve's points if the unit allows that.
std::optional<LossLevel> levelOfLoss(const Curve& curve, const LevelUnit& unit, double loss);

struct NoiseKind : KindDefaults {
    using Request = NoiseCurveRequest;
    using Result = Curve;
    static constexpr std::string_view name = "noise";
    static constexpr std::string_view title = "Noise curve";
    static constexpr std::string_view help = "Measure accuracy against weight noise";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Curve& curve);
    static Curve compute(const Study& study, const Request& request, const RunContext& context,
                         const Observer<Curve>& observer);
    static Table table(const Study& study, const Request& request, const Curve& curve);
    static Json json(const Study& study, const Request& request, const Curve& curve);
    static ComparedNumbers numbers(const Curve& curve) { return curveNumbers(curve); }

    static void validatePin(const Curve& curve) { validatePoints(curve); }
    static std::string pinTitle(const Request& request) { return request.noise.title(); }
    static Table pinTable(const Request& request, const Curve& curve);
};

} // namespace jostle
