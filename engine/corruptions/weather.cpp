#include "corruptions/families.h"
#include "corruptions/pictures.h"
#include "corruptions/severity.h"
#include "corruptions/textures.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

namespace jostle {
namespace {

constexpr SeverityTable flakeMeans{{.1, .2, .55, .55, .55}, {.1, .1, .15, .25, .3}};
constexpr SeverityTable flakeDeviations{{.3, .3, .3, .3, .3}, {.2, .2, .3, .3, .3}};
constexpr SeverityTable flakeZooms{{3, 2, 4, 4.5, 2.5}, {1, 1, 1.75, 2.25, 1.25}};
constexpr SeverityTable flakeCutOffs{{.5, .5, .9, .85, .85}, {.6, .5, .55, .6, .65}};
constexpr SeverityTable fallRadii{{10, 12, 12, 12, 12}, {8, 10, 10, 12, 14}};
constexpr SeverityTable fallDeviations{{4, 4, 8, 8, 12}, {3, 4, 4, 6, 12}};
constexpr SeverityTable weightsUnderSnow{{.8, .7, .7, .65, .55}, {.95, .9, .9, .85, .8}};
constexpr SeverityTable weightsUnderFrost{{1, .8, .7, .65, .6}, {1, 1, .9, .85, .75}};
constexpr SeverityTable frostWeights{{.4, .6, .7, .7, .75}, {.2, .3, .4, .4, .45}};
constexpr SeverityTable fogWeights{{1.5, 2, 2.5, 2.5, 3}, {.2, .5, .75, 1, 1.5}};
constexpr SeverityTable fogDecays{{2, 2, 1.7, 1.5, 1.4}, {3, 3, 2.5, 2, 1.75}};
constexpr SeverityTable brightenings{{.1, .2, .3, .4, .5}, {.05, .1, .15, .2, .3}};

cv::Mat greyOf(const cv::Mat& picture) {
    if (picture.channels() == 1)
        return picture;
    cv::Mat grey;
    cv::cvtColor(picture, grey, cv::COLOR_RGB2GRAY);
    return grey;
}

cv::Mat fallingFlakes(cv::Size size, const Severity& severity, const RandomKey& key) {
    const cv::Mat noise =
        severity.of(flakeMeans) + severity.of(flakeDeviations) * normalField(size, 1, key.with("flakes"));
    cv::Mat flakes = cv::Mat::zeros(size, CV_32F);
    addZoomed(noise, severity.of(flakeZooms), flakes);
    cv::threshold(flakes, flakes, severity.of(flakeCutOffs), 0, cv::THRESH_TOZERO);
    const double degrees = std::lerp(-135.0, -45.0, key.uniform(0));
    const cv::Mat streaks =
        streaked(cv::min(flakes, 1), severity.of(fallRadii), severity.of(fallDeviations), degrees);
    cv::Mat turned;
    cv::rotate(streaks, turned, cv::ROTATE_180);
    return streaks + turned;
}

cv::Mat addSnow(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    const int channels = picture.channels();
    const cv::Mat whitened = cv::max(picture, withChannels(1.5 * greyOf(picture) + 0.5, channels));
    const double weight = severity.of(weightsUnderSnow);
    const cv::Mat ground = weight * picture + (1 - weight) * whitened;
    return ground + withChannels(fallingFlakes(picture.size(), severity, key), channels);
}

cv::Mat addFrost(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    cv::Mat frost = frostTexture(picture.size(), key);
    if (picture.channels() == 1)
        frost = greyOf(frost);
    return severity.of(weightsUnderFrost, 1) * picture + severity.of(frostWeights, 0) * frost;
}

cv::Mat addFog(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    const double weight = severity.of(fogWeights, 0);
    const double brightest = std::ranges::max(valuesOf(picture));
    const cv::Mat clouds = plasmaTexture(picture.size(), severity.of(fogDecays), key);
    return (picture + weight * withChannels(clouds, picture.channels())) * (brightest / (brightest + weight));
}

/// HSV's value is the greatest channel, and scaling all channels alike keeps the hue and the saturation.
cv::Mat brighten(const cv::Mat& picture, const Severity& severity, const RandomKey& /*key*/) {
    const auto added = static_cast<float>(severity.of(brightenings, 0));
    const auto channels = static_cast<size_t>(picture.channels());
    cv::Mat brighter = picture.clone();
    const std::span<float> values = valuesOf(brighter);
    for (size_t first = 0; first < values.size(); first += channels) {
        const std::span<float> pixel = values.subspan(first, channels);
        const float before = std::ranges::max(pixel);
        const float after = std::min(before + added, 1.0F);
        for (float& channel : pixel)
            channel = before > 0 ? channel / before * after : after;
    }
    return brighter;
}

} // namespace

Corruption snowCorruption() {
    return {.name = "snow",
            .title = "Snow",
            .family = "Weather",
            .help = "Whitens the scene, and adds the streaks of falling flakes.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = fadingBetweenSeverities<addSnow>};
}

Corruption frostCorruption() {
    return {.name = "frost",
            .title = "Frost",
            .family = "Weather",
            .help = "Covers the lens with ice that Jostle draws, so its figure is not the benchmark's.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = atAnySeverity<addFrost>};
}

Corruption fogCorruption() {
    return {.name = "fog",
            .title = "Fog",
            .family = "Weather",
            .help = "Veils the scene in uneven cloud.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = atAnySeverity<addFog>};
}

Corruption brightnessCorruption() {
    return {.name = "brightness",
            .title = "Brightness",
            .family = "Weather",
            .help = "Brightens every pixel, as strong daylight does.",
            .scale = severityScale(),
            .apply = atAnySeverity<brighten>};
}

} // namespace jostle
