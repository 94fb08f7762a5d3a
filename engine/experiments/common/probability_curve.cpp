#include "experiments/common/probability_curve.h"

#include <algorithm>
#include <numeric>

namespace jostle {
namespace {

/// The classes other than `label` that get highest anywhere along the curve.
std::vector<Rival> leadingRivals(const std::vector<std::vector<double>>& probabilities, int label) {
    constexpr size_t most = 3;
    constexpr double visible = 0.02;
    std::vector<double> peaks(probabilities.front().size(), 0);
    for (const std::vector<double>& atEps : probabilities)
        std::ranges::transform(peaks, atEps, peaks.begin(), std::ranges::max);
    peaks[static_cast<size_t>(label)] = -1;

    std::vector<Rival> rivals;
    while (rivals.size() < most) {
        const auto peak = std::ranges::max_element(peaks);
        if (*peak < (rivals.empty() ? 0 : visible))
            break;
        *peak = -1;
        Rival& rival = rivals.emplace_back(Rival{static_cast<int>(peak - peaks.begin()), {}});
        for (const std::vector<double>& atEps : probabilities)
            rival.probabilities.push_back(atEps[static_cast<size_t>(rival.index)]);
    }
    return rivals;
}

} // namespace

Curve probabilityCurve(const Study& study, const std::vector<double>& points,
                       const std::function<ComparisonRequest(double)>& requestAt, const Control& control,
                       const Observer<Curve>& observer) {
    Explorer explorer(study);
    Curve curve{Curve::Measure::Probability, {}, 1};
    std::vector<std::vector<double>> probabilities;
    Reporter<Curve> reporter(observer, [&] { return curve; });
    reporter.during([&] {
        for (const double point : points) {
            control.checkpoint();
            const Comparison result =
                explorer.compare(requestAt(point), [&](double) { control.checkpoint(); });
            probabilities.push_back(study.head().probabilities(result.attacked[study.headIndex]));
            const double own = probabilities.back()[static_cast<size_t>(result.label())];
            curve.points.push_back({point, own, {own, own}});
            append(curve.warnings, result.warnings);
            curve.label = result.label();
            curve.rivals = leadingRivals(probabilities, result.label());
            curve.done = static_cast<double>(curve.points.size()) / static_cast<double>(points.size());
            reporter.progress();
        }
    });
    return curve;
}

} // namespace jostle
