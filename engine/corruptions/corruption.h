#pragma once

#include "core/random.h"
#include "data/images/image.h"

#include <string>
#include <string_view>
#include <vector>

namespace jostle {

/// What a corruption's level measures. Level 0 always leaves the image as it is.
struct LevelScale {
    std::string name;             ///< It is "severity", "degrees", "pixels" or "change of size".
    double highest = 0;           ///< No level is above this.
    std::vector<double> standard; ///< A curve has these levels unless the user names others.
    std::string unit;             ///< This follows a number, as "°" does.
};

/// A change that an image suffers without an adversary, such as blur or rotation.
struct Corruption {
    /// Returns the image at a level above 0. Its draws depend on the key alone.
    using Apply = Image (*)(const Image& image, double level, const RandomKey& key);
    /// Returns the image at one point of the grid whose edge is at `level`.
    using ApplyAt = Image (*)(const Image& image, double level, size_t point);

    std::string name;   ///< This is the name in commands, such as "motion-blur".
    std::string title;  ///< This is the name in the window, such as "Motion blur".
    std::string family; ///< It is "Noise", "Blur", "Weather", "Digital" or "Geometry".
    std::string help;   ///< One sentence says what it does.
    LevelScale scale;
    bool isRandom = false;
    Apply apply = nullptr;

    /// Only geometric corruptions have a grid, over which their worst case is taken.
    size_t gridPoints = 0;
    ApplyAt applyAt = nullptr;

    bool isGeometric() const { return gridPoints > 0; }
};

/// ImageNet-C's fifteen come first, in its order, and then rotation, shift and scale.
const std::vector<Corruption>& allCorruptions();

/// Refuses an unknown name, and lists the known ones.
const Corruption& corruptionNamed(std::string_view name);

/// Refuses a level that the corruption doesn't have.
void validateLevel(const Corruption& corruption, double level);

/// Returns a grey or colour image of any size, corrupted and cut to 8 bits. Level 0 returns it as it is.
/// Between the standard severities, the same key gives a picture that changes smoothly.
Image corrupt(const Image& image, const Corruption& corruption, double level, const RandomKey& key);

/// The same at one point of a geometric corruption's grid.
Image corruptAt(const Image& image, const Corruption& corruption, double level, size_t point);

} // namespace jostle
