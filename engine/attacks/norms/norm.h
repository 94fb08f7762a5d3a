#pragma once

#include "core/random.h"

#include <span>
#include <string>
#include <string_view>

namespace jostle {

class Box;
struct Ball;

/// A way to measure a perturbation, with the geometry that an attack needs in order to search within it.
/// There is one object for each norm, so norms are compared by their address.
class Norm {
public:
    virtual ~Norm() = default;

    /// The spelling in flags and files, such as "linf".
    virtual std::string name() const = 0;
    /// The spelling in captions, such as "L∞".
    virtual std::string title() const = 0;
    /// Says what ε bounds, for an axis or a tooltip. `valueNoun` is "pixel" or "feature".
    virtual std::string meaning(std::string_view valueNoun) const = 0;
    virtual std::string format(double eps) const = 0;
    /// Whether ε bounds each value by itself. On images, such an ε is counted in grey levels.
    virtual bool boundsEachValue() const = 0;
    /// Whether the best changes in this norm leave most values alone.
    virtual bool isSparse() const { return false; }
    /// Whether ε is a count of values, and so a whole number.
    virtual bool countsValues() const { return false; }

    virtual double length(std::span<const float> values) const = 0;
    virtual double distance(std::span<const float> first, std::span<const float> second) const = 0;
    /// Returns how much a linear function with this gradient can gain within a ball of radius 1.
    virtual double dualLength(std::span<const float> gradient) const = 0;
    /// Returns the length of the move from `point` by which that function gains `gain`. A sparse move runs
    /// into the box at once, so those norms take the box into account.
    virtual double lengthToGain(double gain, std::span<const float> /*point*/,
                                std::span<const float> gradient, const Box& /*box*/) const {
        return gain / dualLength(gradient);
    }

    /// Fills `direction` with a stand-in for a gradient that favours no direction.
    virtual void drawDirection(const RandomKey& key, std::span<float> direction) const = 0;
    // `Ball` describes the next three, and attacks call them through it.
    virtual void drawPoint(const Ball& ball, const RandomKey& key, std::span<float> point,
                           bool onSurface) const = 0;
    virtual void ascend(const Ball& ball, std::span<float> point, std::span<const float> gradient,
                        float length) const = 0;
    virtual void project(const Ball& ball, std::span<float> point) const = 0;
};

} // namespace jostle
