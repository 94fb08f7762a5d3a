#pragma once

#include "core/random.h"

#include <span>
#include <string_view>

namespace jostle {

enum class Norm { Linf, L2 };

/// "linf" or "l2", as the command line spells them.
std::string_view nameOf(Norm norm);
Norm normNamed(std::string_view name);

/// The points that an attack may use: within `radius` of `centre`, and within the pixel range.
struct Ball {
    Norm norm;
    std::span<const float> centre;
    float radius;
    bool bounded;

    void randomPoint(const RandomKey& key, std::span<float> point) const;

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
