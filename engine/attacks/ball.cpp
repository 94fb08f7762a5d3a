#include "attacks/ball.h"

#include "core/error.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace jostle {

std::string_view nameOf(Norm norm) {
    return norm == Norm::Linf ? "linf" : "l2";
}

Norm normNamed(std::string_view name) {
    if (name != "linf" && name != "l2")
        refuse("There is no norm \"{}\". Choose linf or l2.", name);
    return name == "linf" ? Norm::Linf : Norm::L2;
}

double lengthOf(std::span<const float> values, Norm norm) {
    if (norm == Norm::L2)
        return std::sqrt(kernels::sumOfSquares(values));
    const auto [least, most] = std::ranges::minmax(values);
    return std::max(-least, most);
}

double dualLengthOf(std::span<const float> gradient, Norm norm) {
    return norm == Norm::Linf ? kernels::sumOfMagnitudes(gradient)
                              : std::sqrt(kernels::sumOfSquares(gradient));
}

double distanceIn(Norm norm, std::span<const float> first, std::span<const float> second) {
    const kernels::Difference difference = kernels::difference(first, second);
    return norm == Norm::Linf ? difference.largest : std::sqrt(difference.sumOfSquares);
}

void Ball::randomPoint(const RandomKey& key, std::span<float> point, bool onSurface) const {
    double scale = radius;
    if (norm == Norm::Linf) {
        key.fillSymmetric(point);
    } else {
        key.fillNormal(point);
        box.keepMovable(point);
        if (!onSurface)
            scale *= std::pow(key.with("radius").uniform(0), 1 / static_cast<double>(point.size()));
        scale /= std::max(lengthOf(point, norm), 1e-20);
    }
    kernels::addScaled(centre, static_cast<float>(scale), point, point);
    project(point);
}

void Ball::ascend(std::span<float> point, std::span<const float> gradient, float length) const {
    if (norm == Norm::Linf) {
        kernels::stepBySign(point, gradient, length, centre, radius, box.low(), box.high());
        if (!box.isUniform())
            box.confine(point);
        return;
    }
    const double factor = length / std::sqrt(kernels::sumOfSquares(gradient));
    if (factor > 0 && factor < FLT_MAX)
        kernels::addScaled(point, static_cast<float>(factor), gradient, point);
    project(point);
}

void Ball::project(std::span<float> point) const {
    if (norm == Norm::Linf) {
        ascend(point, point, 0);
        return;
    }
    const double length = std::sqrt(kernels::difference(point, centre).sumOfSquares);
    if (length > radius) {
        kernels::addScaled(point, -1, centre, point);
        kernels::addScaled(centre, static_cast<float>(radius / length), point, point);
    }
    box.confine(point);
}

Distance distanceBetween(std::span<const float> first, std::span<const float> second) {
    const kernels::Difference difference = kernels::difference(first, second);
    return {difference.largest, std::sqrt(difference.sumOfSquares),
            -10 * std::log10(difference.sumOfSquares / static_cast<double>(first.size()))};
}

} // namespace jostle
