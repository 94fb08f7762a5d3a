#pragma once

#include "attacks/box.h"
#include "attacks/norms/norms.h"

namespace jostle {

/// The points that an attack may use: within `radius` of `centre`, and within the box.
struct Ball {
    const Norm* norm;
    std::span<const float> centre;
    float radius;
    const Box& box;

    /// With `onSurface`, the point is as far out as it may be.
    void randomPoint(const RandomKey& key, std::span<float> point, bool onSurface = false) const {
        norm->drawPoint(*this, key, point, onSurface);
    }

    /// Moves `point` by `length` in the direction in which `gradient` climbs fastest, and back into the ball.
    void ascend(std::span<float> point, std::span<const float> gradient, float length) const {
        norm->ascend(*this, point, gradient, length);
    }

    void project(std::span<float> point) const { norm->project(*this, point); }
};

/// The measures of a change that every result reports, whichever norm the attack used.
struct Distance {
    double linf = 0;
    double l2 = 0;
    double l1 = 0;
    size_t l0 = 0;
    double psnr = 0; ///< This is in dB, and is infinite for equal images.
};

Distance distanceBetween(std::span<const float> first, std::span<const float> second);

} // namespace jostle
