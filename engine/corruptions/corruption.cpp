#include "corruptions/corruption.h"

#include "core/error.h"
#include "corruptions/families.h"
#include "io/text.h"

#include <algorithm>
#include <mutex>
#include <opencv2/core.hpp>
#include <stdexcept>

namespace jostle {
namespace {

/// OpenCV's warps hold their coordinates in 16 bits.
constexpr int64_t longestCorruptedSide = 32766;

void prepareToCorrupt(const Image& image, const Corruption& corruption, double level) {
    validateLevel(corruption, level);
    if (image.channels != 1 && image.channels != 3)
        refuse("Corruptions need grey or colour images, and these have {} channels.", image.channels);
    if (std::max(image.height, image.width) > longestCorruptedSide)
        refuse("Corruptions need images of at most {} pixels a side.", longestCorruptedSide);
    // Callers give each core an image of its own, so OpenCV's threads would only compete with them.
    static std::once_flag once;
    std::call_once(once, cv::setNumThreads, 0);
}

} // namespace

const std::vector<Corruption>& allCorruptions() {
    static const std::vector<Corruption> all = {
        gaussianNoiseCorruption(), shotNoiseCorruption(),  impulseNoiseCorruption(), defocusBlurCorruption(),
        glassBlurCorruption(),     motionBlurCorruption(), zoomBlurCorruption(),     snowCorruption(),
        frostCorruption(),         fogCorruption(),        brightnessCorruption(),   contrastCorruption(),
        elasticCorruption(),       pixelateCorruption(),   jpegCorruption(),         rotateCorruption(),
        shiftCorruption(),         scaleCorruption(),
    };
    return all;
}

const Corruption& corruptionNamed(std::string_view name) {
    std::vector<std::string> known;
    for (const Corruption& corruption : allCorruptions()) {
        if (corruption.name == name)
            return corruption;
        known.push_back(corruption.name);
    }
    refuse("There is no corruption called \"{}\". The corruptions are {}.", name, join(known));
}

void validateLevel(const Corruption& corruption, double level) {
    const bool isInRange = level >= 0 && level <= corruption.scale.highest;
    if (!isInRange)
        refuse("The level of {} ({}) runs from 0 to {}, so it can't be {}.", corruption.name,
               corruption.scale.name, corruption.scale.highest, level);
}

Image corrupt(const Image& image, const Corruption& corruption, double level, const RandomKey& key) {
    prepareToCorrupt(image, corruption, level);
    if (level == 0)
        return image;
    return corruption.apply(image, level, key);
}

Image corruptAt(const Image& image, const Corruption& corruption, double level, size_t point) {
    prepareToCorrupt(image, corruption, level);
    if (point >= corruption.gridPoints)
        throw std::out_of_range("The corruption's grid has no such point.");
    // The middle of every grid is the identity.
    if (level == 0 || point == corruption.gridPoints / 2)
        return image;
    return corruption.applyAt(image, level, point);
}

} // namespace jostle
