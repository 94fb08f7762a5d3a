#include "attacks/norms/ball.h"
#include "attacks/norms/knapsack.h"
#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

/// How far each value can go along the gradient, and what a linear function gains by that.
struct Leaps {
    Leaps(std::span<const float> point, std::span<const float> gradient, const Box& box,
          std::span<const float> widths)
        : lengths(point.size()), gains(point.size()) {
        kernels::roomAlong(point, gradient, box.limits(), FLT_MAX, lengths);
        for (size_t i = 0; i < lengths.size(); ++i) {
            lengths[i] = std::min(lengths[i], widths[i]);
            gains[i] = lengths[i] * std::abs(gradient[i]);
        }
    }

    std::vector<float> lengths;
    std::vector<float> gains;
};

/// Returns 1 for the `count` largest keys, and 0 for the others.
std::vector<float> markLargest(std::span<const float> keys, double count) {
    std::vector<float> marks(keys.size(), 1);
    takeLargest(keys, marks, count);
    return marks;
}

class L0Norm final : public Norm {
public:
    std::string name() const override { return "l0"; }
    std::string title() const override { return "L0"; }
    std::string meaning(std::string_view) const override { return "the number of changed values (L0)"; }
    std::string format(double eps) const override { return fmt::format("{:.10g}", eps); }
    bool boundsEachValue() const override { return false; }
    bool isSparse() const override { return true; }
    bool countsValues() const override { return true; }

    double length(std::span<const float> values) const override {
        return static_cast<double>(std::ranges::count_if(values, [](float value) { return value != 0; }));
    }

    double distance(std::span<const float> first, std::span<const float> second) const override {
        return static_cast<double>(kernels::difference(first, second).count);
    }

    /// L0 has no dual. This is the gain from moving one value by 1, which is a pixel's whole range.
    double dualLength(std::span<const float> gradient) const override {
        return kernels::largestMagnitude(gradient);
    }

    double lengthToGain(double gain, std::span<const float> point, std::span<const float> gradient,
                        const Box& box) const override {
        const Leaps leaps(point, gradient, box, box.widths(point));
        std::vector<float> taken = leaps.gains;
        takeLargest(leaps.gains, taken, gain);
        return length(taken);
    }

    void drawDirection(const RandomKey& key, std::span<float> direction) const override {
        key.fillNormal(direction);
    }

    void drawPoint(const Ball& ball, const RandomKey& key, std::span<float> point,
                   bool /*onSurface*/) const override {
        std::vector<float> direction(point.size());
        drawDirection(key, direction);
        std::ranges::copy(ball.centre, point.begin());
        ascend(ball, point, direction, ball.radius);
    }

    /// A step of length n takes the n values that gain most to the ends of their ranges.
    void ascend(const Ball& ball, std::span<float> point, std::span<const float> gradient,
                float stepLength) const override {
        Leaps leaps(point, gradient, ball.box, ball.box.widths(ball.centre));
        const std::vector<float> marks = markLargest(leaps.gains, std::ceil(stepLength));
        for (size_t i = 0; i < marks.size(); ++i)
            leaps.lengths[i] *= marks[i];
        kernels::moveAlong(point, gradient, leaps.lengths);
        project(ball, point);
    }

    /// The values that stay changed are those that bring the result nearest to `point`, once in the box.
    void project(const Ball& ball, std::span<float> point) const override {
        std::vector<float> savings(point.begin(), point.end());
        ball.box.confine(point);
        for (size_t i = 0; i < savings.size(); ++i) {
            const float wanted = savings[i] - ball.centre[i];
            const float allowed = point[i] - ball.centre[i];
            savings[i] = allowed * (2 * wanted - allowed);
        }
        const std::vector<float> marks = markLargest(savings, std::floor(ball.radius));
        for (size_t i = 0; i < marks.size(); ++i)
            if (marks[i] == 0)
                point[i] = ball.centre[i];
    }
};

} // namespace

const Norm* l0Norm() {
    static const L0Norm norm;
    return &norm;
}

} // namespace jostle
