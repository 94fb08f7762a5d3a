#pragma once

#include "corruptions/corruption.h"
#include "corruptions/pictures.h"

#include <array>
#include <functional>
#include <opencv2/core.hpp>

namespace jostle {

/// One of a corruption's constants, at the severities from 1 to 5.
struct SeverityTable {
    std::array<double, 5> large; ///< These are ImageNet-C's.
    std::array<double, 5> small; ///< These are CIFAR-10-C's.
};

/// Says whether an image is no larger than CIFAR-10's.
bool takesSmallConstants(cv::Size size);

/// A severity above 0 and up to 5, for an image of a certain size.
struct Severity {
    double level = 0;
    bool isSmall = false;

    /// Interpolates a constant between the standard severities. `atZero` is the value that changes nothing.
    double of(const SeverityTable& table, double atZero) const;
    /// The same for a constant that keeps its first value under severity 1.
    double of(const SeverityTable& table) const;

    /// Fades between what `make` gives at the standard severities on each side. This serves constants that
    /// have no values in between, such as a number of passes.
    cv::Mat fade(const cv::Mat& atZero, const std::function<cv::Mat(const Severity&)>& make) const;
};

LevelScale severityScale();

using PictureCorruption = cv::Mat (*)(const cv::Mat& picture, const Severity& severity, const RandomKey& key);

/// Makes a `Corruption::Apply` of a function that takes any severity.
template <PictureCorruption Change>
Image atAnySeverity(const Image& image, double level, const RandomKey& key) {
    const cv::Mat picture = pictureOf(image);
    return imageOf(Change(picture, {level, takesSmallConstants(picture.size())}, key), image);
}

/// The same for a function that takes only the standard severities, between whose pictures this fades.
template <PictureCorruption Change>
Image fadingBetweenSeverities(const Image& image, double level, const RandomKey& key) {
    const cv::Mat picture = pictureOf(image);
    const Severity severity{level, takesSmallConstants(picture.size())};
    const auto change = [&](const Severity& standard) { return Change(picture, standard, key); };
    return imageOf(severity.fade(picture, change), image);
}

} // namespace jostle
