#pragma once

#include "attacks/box.h"
#include "core/random.h"

#include <span>
#include <string_view>

namespace jostle {

enum class Norm { Linf, L2 };

/// "linf" or "l2", as the command line spells them.
std::string_view nameOf(Norm norm);
Norm normNamed(std::string_view name);

double lengthOf(std::span<const float> values, Norm norm);
/// How much a linear function with this gradient can gain within a ball of radius 1.
double dualLengthOf(std::span<const float> gradient, Norm norm);
double distanceIn(Norm norm, std::span<const float> first, std::span<const float> second);

/// The points that an attack may use: within `radius` of `centre`, and within the box.
struct Ball {
    Norm norm;
    std::span<const float> centre;
    float radius;
    const Box& box;

    /// With `onSurface`, an L2 point is as far out as it may be.
    void randomPoint(const RandomKey& key, std::span<float> point, bool onSurface = false) const;

    /// Moves `point` by `length` in the direction in which `gradient` climbs fastest, and back into the ball.
    void ascend(std::span<float> point, std::span<const float> gradient, float length) const;

    void project(std::span<float> point) const;
};

struct Distance {
    double linf = 0;
    double l2 = 0;
    double psnr = 0; ///< In dB; infinite for equal images.
};

Distance distanceBetween(std::span<const float> first, std::span<const float> second);

} // namespace jostle
