#include "corruptions/families.h"
#include "corruptions/pictures.h"
#include "corruptions/severity.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

namespace jostle {
namespace {

constexpr SeverityTable discRadii{{3, 4, 6, 8, 10}, {.3, .4, .5, 1, 1.5}};
constexpr SeverityTable discSmoothings{{.1, .5, .5, .5, .5}, {.4, .5, .6, .2, .1}};
constexpr SeverityTable glassDeviations{{.7, .9, 1, 1.1, 1.5}, {.05, .25, .4, .25, .4}};
constexpr SeverityTable glassReaches{{1, 2, 2, 3, 4}, {1, 1, 1, 1, 1}};
constexpr SeverityTable glassPasses{{2, 1, 3, 2, 2}, {1, 1, 1, 2, 2}};
constexpr SeverityTable motionRadii{{10, 15, 15, 15, 20}, {6, 6, 6, 8, 9}};
constexpr SeverityTable motionDeviations{{3, 5, 8, 12, 15}, {1, 1.5, 2, 2, 2.5}};
constexpr SeverityTable lastZooms{{1.11, 1.15, 1.2, 1.24, 1.3}, {1.06, 1.11, 1.15, 1.2, 1.25}};
constexpr SeverityTable zoomSteps{{.01, .01, .02, .02, .03}, {.01, .01, .01, .01, .01}};

/// Returns the smoothed disc in the middle of a square that reaches `half` pixels to each side.
cv::Mat discKernel(const Severity& severity, int half) {
    const double radius = severity.of(discRadii);
    // The benchmark smooths the disc within a square of this size, whose edges reflect.
    constexpr int leastHalf = 8;
    const int drawnHalf = std::max(leastHalf, cvFloor(radius));
    cv::Mat1f disc(2 * drawnHalf + 1, 2 * drawnHalf + 1);
    for (int y = -drawnHalf; y <= drawnHalf; ++y)
        for (int x = -drawnHalf; x <= drawnHalf; ++x)
            disc(y + drawnHalf, x + drawnHalf) = x * x + y * y <= radius * radius ? 1 : 0;
    disc /= cv::sum(disc)[0];
    const int taps = radius > leastHalf ? 5 : 3;
    cv::GaussianBlur(disc, disc, {taps, taps}, severity.of(discSmoothings));

    cv::Mat padded;
    cv::copyMakeBorder(disc, padded, half, half, half, half, cv::BORDER_CONSTANT);
    return padded(cv::Rect(drawnHalf, drawnHalf, 2 * half + 1, 2 * half + 1));
}

cv::Mat defocus(const cv::Mat& picture, const Severity& severity, const RandomKey& /*key*/) {
    const Severity above{std::ceil(severity.level), severity.isSmall};
    const int half = cvFloor(above.of(discRadii)) + 1;
    cv::Mat1f identity = cv::Mat1f::zeros(2 * half + 1, 2 * half + 1);
    identity(half, half) = 1;
    const cv::Mat kernel =
        severity.fade(identity, [half](const Severity& standard) { return discKernel(standard, half); });
    cv::Mat blurred;
    cv::filter2D(picture, blurred, -1, kernel);
    return blurred;
}

/// Each pixel takes a neighbour's colour, from the bottom right on. The benchmark means to swap the two, but
/// its code copies one way, and its figures rest on that.
void scatterPixels(cv::Mat& picture, int reach, const RandomKey& key) {
    const cv::Mat2f draws = symmetricField(picture.size(), 2, key);
    const int channels = picture.channels();
    for (int y = picture.rows - reach; y > reach; --y) {
        for (int x = picture.cols - reach; x > reach; --x) {
            const cv::Vec2f offset = draws(y, x) * reach;
            const float* source = picture.ptr<float>(y + cvFloor(offset[1]), x + cvFloor(offset[0]));
            auto* target = picture.ptr<float>(y, x);
            for (int channel = 0; channel < channels; ++channel)
                target[channel] = source[channel];
        }
    }
}

cv::Mat seeThroughGlass(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    const double deviation = severity.of(glassDeviations);
    const auto blur = [deviation](const cv::Mat& sharp) {
        return gaussianBlurred(sharp, {deviation, deviation}, 4, cv::BORDER_REPLICATE);
    };
    cv::Mat scattered = cutToLevels(blur(picture));
    const int passes = cvRound(severity.of(glassPasses));
    for (int pass = 0; pass < passes; ++pass)
        scatterPixels(scattered, cvRound(severity.of(glassReaches)), key.with(pass));
    return blur(scattered);
}

cv::Mat blurByMotion(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    const double degrees = std::lerp(-45.0, 45.0, key.uniform(0));
    return streaked(picture, severity.of(motionRadii), severity.of(motionDeviations, 0), degrees);
}

cv::Mat blurByZoom(const cv::Mat& picture, const Severity& severity, const RandomKey& /*key*/) {
    // This is rounded as NumPy's arange rounds it, which decides the size of some crops.
    const double step = (1 + severity.of(zoomSteps)) - 1;
    const int zooms = cvRound((severity.of(lastZooms) - 1) / step) + 1;
    cv::Mat sum = picture.clone();
    for (int i = 0; i < zooms; ++i)
        addZoomed(picture, 1 + i * step, sum);
    return sum / (zooms + 1);
}

} // namespace

Corruption defocusBlurCorruption() {
    return {.name = "defocus-blur",
            .title = "Defocus blur",
            .family = "Blur",
            .help = "Spreads each point over a disc, as a lens does when it is out of focus.",
            .scale = severityScale(),
            .apply = atAnySeverity<defocus>};
}

Corruption glassBlurCorruption() {
    return {.name = "glass-blur",
            .title = "Glass blur",
            .family = "Blur",
            .help = "Blurs the image and scatters its pixels, as frosted glass does.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = fadingBetweenSeverities<seeThroughGlass>};
}

Corruption motionBlurCorruption() {
    return {.name = "motion-blur",
            .title = "Motion blur",
            .family = "Blur",
            .help = "Smears the image along a line, as a moving camera does.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = atAnySeverity<blurByMotion>};
}

Corruption zoomBlurCorruption() {
    return {.name = "zoom-blur",
            .title = "Zoom blur",
            .family = "Blur",
            .help = "Smears the image outwards, as a camera does that moves towards its subject.",
            .scale = severityScale(),
            .apply = fadingBetweenSeverities<blurByZoom>};
}

} // namespace jostle
