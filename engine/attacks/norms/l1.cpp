#include "attacks/norms/ball.h"
#include "attacks/norms/knapsack.h"
#include "io/rounding.h"
#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

class L1Norm final : public Norm {
public:
    std::string name() const override { return "l1"; }
    std::string title() const override { return "L1"; }
    std::string meaning(std::string_view) const override { return "the sum of all changes (L1)"; }
    std::string format(double eps) const override { return fmt::format("{:.6g}", roundToDigits(eps, 4)); }
    bool boundsEachValue() const override { return false; }
    bool isSparse() const override { return true; }

    double length(std::span<const float> values) const override { return kernels::sumOfMagnitudes(values); }

    double distance(std::span<const float> first, std::span<const float> second) const override {
        return kernels::sumOfGaps(first, second);
    }

    double dualLength(std::span<const float> gradient) const override {
        return kernels::largestMagnitude(gradient);
    }

    double lengthToGain(double gain, std::span<const float> point, std::span<const float> gradient,
                        const Box& box) const override {
        std::vector<float> move(point.size());
        moveToPlaneInL1(point, gradient, gain, box, move);
        return length(move);
    }

    void drawDirection(const RandomKey& key, std::span<float> direction) const override {
        key.fillNormal(direction);
    }

    /// Projected noise is sparse, as good attacks are. It lies on the surface, so `onSurface` changes
    /// nothing.
    void drawPoint(const Ball& ball, const RandomKey& key, std::span<float> point,
                   bool /*onSurface*/) const override {
        drawDirection(key, point);
        kernels::addScaled(ball.centre, 1, point, point);
        project(ball, point);
    }

    /// The steepest value moves through a share of the room that the box leaves it, then the next, and so on.
    void ascend(const Ball& ball, std::span<float> point, std::span<const float> gradient,
                float stepLength) const override {
        std::vector<float> lengths(point.size());
        // The gradient doesn't hold over a value's whole range. This share did best on digits and on photos.
        constexpr float share = 0.3F;
        kernels::roomAlong(point, gradient, ball.box.limits(), stepLength / share, lengths);
        kernels::binary(kernels::Binary::Multiply, {lengths.data(), 1}, {&share, 0}, lengths.data(),
                        lengths.size());
        takeLargest(gradient, lengths, stepLength);
        kernels::moveAlong(point, gradient, lengths);
        project(ball, point);
    }

    /// The nearest point of the ball within the box is a soft threshold, cut off at the box. Its distance
    /// falls piecewise linearly as the threshold rises, so Newton's method needs no sorting.
    void project(const Ball& ball, std::span<float> point) const override {
        constexpr int mostRounds = 60;
        // The aim is just inside the ball, so that rounding can't take the result outside.
        const double tolerance = 2e-6 * ball.radius;
        const double aim = ball.radius - tolerance;
        const kernels::Limits limits = ball.box.limits();
        const std::vector<float> start(point.begin(), point.end());
        ball.box.confine(point);
        if (distance(point, ball.centre) <= ball.radius)
            return;

        float low = 0;
        auto high = static_cast<float>(linfNorm()->distance(start, ball.centre));
        float threshold = 0;
        for (int round = 0; round < mostRounds; ++round) {
            const auto [reach, slope] = kernels::softThreshold(start, ball.centre, threshold, limits, point);
            if (std::abs(reach - aim) <= tolerance)
                return;
            if (reach > aim)
                low = threshold;
            else
                high = threshold;
            threshold += static_cast<float>((reach - aim) / std::max(static_cast<double>(slope), 1.0));
            const bool isInBracket = threshold > low && threshold < high;
            if (!isInBracket)
                threshold = std::midpoint(low, high);
            if (threshold == low || threshold == high)
                break;
        }
        kernels::softThreshold(start, ball.centre, high, limits, point);
    }
};

} // namespace

const Norm* l1Norm() {
    static const L1Norm norm;
    return &norm;
}

} // namespace jostle
