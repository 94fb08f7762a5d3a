#pragma once

#include "experiments/common/curve_results.h"

namespace jostle {

/// Returns the names of ImageNet-C's fifteen corruptions.
std::vector<std::string> benchmarkCorruptions();

/// This word stands for those fifteen in flags and requirements.
inline const std::string allBenchmarkCorruptions = "all";

struct CorruptionRequest {
    std::vector<std::string> corruptions = benchmarkCorruptions();
    std::vector<double> severities{1, 2, 3, 4, 5};
    /// These serve the geometric corruptions. While there are none, each has its standard ones.
    std::vector<double> levels;
    bool worst = false;
    uint64_t seed = 0;
    std::optional<CurveSubject> subject;

    /// Asks for one corruption, or for the benchmark's fifteen, at these severities or levels.
    static CorruptionRequest of(const std::string& name, bool worst, const std::vector<double>& levels,
                                uint64_t seed);

    const Corruption& corruption(size_t place) const { return corruptionNamed(corruptions.at(place)); }
    /// Returns the severities or the levels of one corruption, as they were asked for.
    const std::vector<double>& levelsOf(const Corruption& corruption) const;
    /// The overall curve runs along the scale of this one, which is the first with a severity if any has one.
    const Corruption& leading() const;
    /// Whether the corruption is one of those that the overall curve is the mean of.
    bool isInOverall(const Corruption& corruption) const;
    /// Names the overall curve, as "Fog" or "Mean of 15 corruptions" does.
    std::string title() const;
    CurveAxis axis() const { return leading().isGeometric() ? CurveAxis::Geometry : CurveAxis::Severity; }

    bool operator==(const CorruptionRequest&) const = default;
};

Fields fieldsOf(CorruptionRequest& request);

/// Every curve starts with the clean samples at level 0, and goes on in rising order.
struct CorruptionProfile {
    std::vector<Curve> curves; ///< There is one for each corruption of the request.
    /// This is the mean of the curves on the leading corruption's scale. It alone knows about single samples.
    Curve overall;
    size_t samples = 0;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return overall.isEmpty(); }
    void forgetScores() { overall.forgetScores(); }
    /// Returns the mean over all points above level 0, or the clean value if there are none.
    double mean() const;
};

template <class Io>
void storedKeys(Io& io, CorruptionProfile& profile) {
    storeProgress(io, profile);
    io("samples", profile.samples);
    io("curves", profile.curves);
    io("overall", profile.overall);
}

/// Measures the share of the samples that are right when corrupted, whether or not they are right when clean.
/// With a subject, it measures the probability of that image's class.
CorruptionProfile corruptionProfile(const Study& study, const CorruptionRequest& request,
                                    const Control& control = {},
                                    const Observer<CorruptionProfile>& observer = {});

struct CorruptionKind : KindDefaults {
    using Request = CorruptionRequest;
    using Result = CorruptionProfile;
    static constexpr std::string_view name = "corrupt";
    static constexpr std::string_view title = "Corruptions";
    static constexpr std::string_view help = "Measure accuracy under blur, fog, JPEG, rotation and the like";

    /// Returns the curve along the image's slider, or nothing if the samples can't be corrupted.
    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    /// Returns the request that follows the view's image, even if a whole set is open.
    static Request requestForImage(const View& view);
    /// Returns the marks of the slider, which are also the points of its curve.
    static std::vector<double> sliderLevels(const CorruptionChoice& choice);

    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Result& profile);
    static Result compute(const Study& study, const Request& request, const RunContext& context,
                          const Observer<Result>& observer);
    static Table table(const Study& study, const Request& request, const Result& profile);
    static Json json(const Study& study, const Request& request, const Result& profile);
    static ComparedNumbers numbers(const Result& profile);

    static void validatePin(const Result& profile) { validatePoints(profile.overall); }
    static std::string pinTitle(const Request& request) { return request.title(); }
    static Table pinTable(const Request& request, const Result& profile);

    static bool isShared(const Request& request) { return !request.subject; }
    static bool goesSampleBySample(const Request& request) { return !request.subject; }
    static bool sharePlace(const Request& first, const Request& second);
};

} // namespace jostle
