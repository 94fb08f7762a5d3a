#include "attacks/norms/ball.h"
#include "io/rounding.h"
#include "kernels/kernels.h"
#include "kernels/sparse_kernels.h"

#include <fmt/format.h>

#include <cmath>

namespace jostle {
namespace {

class LinfNorm final : public Norm {
public:
    std::string name() const override { return "linf"; }
    std::string title() const override { return "L∞"; }
    bool boundsEachValue() const override { return true; }

    std::string meaning(std::string_view valueNoun) const override {
        return fmt::format("the largest change to a {}", valueNoun);
    }

    /// Writes a round number of grey levels as "8/255", unless a decimal such as 0.2 is shorter.
    std::string format(double eps) const override {
        const double levels = roundToDigits(eps * 255, 3);
        const bool isRoundInLevels = std::abs(levels - eps * 255) < 1e-9 * levels;
        const bool isShortDecimal = roundToDigits(eps, 2) == eps;
        if (isRoundInLevels && !isShortDecimal)
            return fmt::format("{:g}/255", levels);
        return fmt::format("{:.4g}", eps);
    }

    double length(std::span<const float> values) const override { return kernels::largestMagnitude(values); }

    double distance(std::span<const float> first, std::span<const float> second) const override {
        return kernels::difference(first, second).largest;
    }

    double dualLength(std::span<const float> gradient) const override {
        return kernels::sumOfMagnitudes(gradient);
    }

    void drawDirection(const RandomKey& key, std::span<float> direction) const override {
        key.fillSymmetric(direction);
    }

    /// A uniform point of a cube with many axes is next to a face anyway, so `onSurface` changes nothing.
    void drawPoint(const Ball& ball, const RandomKey& key, std::span<float> point,
                   bool /*onSurface*/) const override {
        drawDirection(key, point);
        kernels::addScaled(ball.centre, ball.radius, point, point);
        project(ball, point);
    }

    void ascend(const Ball& ball, std::span<float> point, std::span<const float> gradient,
                float length) const override {
        kernels::stepBySign(point, gradient, length, ball.centre, ball.radius, ball.box.low(),
                            ball.box.high());
        if (!ball.box.isUniform())
            ball.box.confine(point);
    }

    /// The step's kernel clips as it goes, so a step of length 0 is the projection.
    void project(const Ball& ball, std::span<float> point) const override { ascend(ball, point, point, 0); }
};

} // namespace

const Norm* linfNorm() {
    static const LinfNorm norm;
    return &norm;
}

} // namespace jostle
