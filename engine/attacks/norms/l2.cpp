#include "attacks/norms/ball.h"
#include "kernels/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {
namespace {

class L2Norm final : public Norm {
public:
    std::string name() const override { return "l2"; }
    std::string title() const override { return "L2"; }
    std::string meaning(std::string_view) const override { return "the length of the change (L2)"; }
    std::string format(double eps) const override { return fmt::format("{:.4g}", eps); }
    bool boundsEachValue() const override { return false; }

    double length(std::span<const float> values) const override {
        return std::sqrt(kernels::sumOfSquares(values));
    }

    double distance(std::span<const float> first, std::span<const float> second) const override {
        return std::sqrt(kernels::difference(first, second).sumOfSquares);
    }

    double dualLength(std::span<const float> gradient) const override { return length(gradient); }

    void drawDirection(const RandomKey& key, std::span<float> direction) const override {
        key.fillNormal(direction);
    }

    void drawPoint(const Ball& ball, const RandomKey& key, std::span<float> point,
                   bool onSurface) const override {
        drawDirection(key, point);
        ball.box.keepMovable(point);
        double scale = ball.radius;
        if (!onSurface)
            scale *= std::pow(key.with("radius").uniform(0), 1 / static_cast<double>(point.size()));
        scale /= std::max(length(point), 1e-20);
        kernels::addScaled(ball.centre, static_cast<float>(scale), point, point);
        project(ball, point);
    }

    void ascend(const Ball& ball, std::span<float> point, std::span<const float> gradient,
                float stepLength) const override {
        const double factor = stepLength / length(gradient);
        if (factor > 0 && factor < FLT_MAX)
            kernels::addScaled(point, static_cast<float>(factor), gradient, point);
        project(ball, point);
    }

    void project(const Ball& ball, std::span<float> point) const override {
        const double reach = distance(point, ball.centre);
        if (reach > ball.radius) {
            kernels::addScaled(point, -1, ball.centre, point);
            kernels::addScaled(ball.centre, static_cast<float>(ball.radius / reach), point, point);
        }
        ball.box.confine(point);
    }
};

} // namespace

const Norm* l2Norm() {
    static const L2Norm norm;
    return &norm;
}

} // namespace jostle
