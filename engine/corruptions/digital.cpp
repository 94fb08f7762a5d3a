#include "corruptions/families.h"
#include "corruptions/pictures.h"
#include "corruptions/severity.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace jostle {
namespace {

constexpr SeverityTable contrastFactors{{.4, .3, .2, .1, .05}, {.75, .5, .4, .3, .15}};
// These three are shares of the image's side. The first two are ImageNet-C's gains times its 0.005, and its
// 0.01.
constexpr SeverityTable elasticGains{{.0625, .08125, .10625, .125, .15}, {0, .05, .08, .1, .1}};
constexpr SeverityTable elasticBlurs{{.01, .01, .01, .01, .01}, {0, .2, .06, .04, .03}};
constexpr SeverityTable affineJitters{{0, 0, 0, 0, 0}, {.08, .07, .06, .05, .03}};
constexpr SeverityTable pixelateShares{{.6, .5, .4, .3, .25}, {.95, .9, .85, .75, .65}};
constexpr SeverityTable jpegQualities{{25, 18, 15, 10, 7}, {80, 65, 58, 50, 40}};

cv::Mat lowerContrast(const cv::Mat& picture, const Severity& severity, const RandomKey& /*key*/) {
    const double factor = severity.of(contrastFactors, 1);
    const cv::Mat means(picture.size(), picture.type(), cv::mean(picture));
    return factor * picture + (1 - factor) * means;
}

/// Applies the affine map that moves three corners of a square in the middle by up to `jitter` of the side.
cv::Mat skewed(const cv::Mat& picture, double jitter, const RandomKey& key) {
    const int side = std::min(picture.rows, picture.cols);
    const int half = std::max(1, side / 3);
    const cv::Point centre(picture.cols / 2, picture.rows / 2);
    const cv::Mat2f corners =
        (cv::Mat2f(3, 1) << cv::Point2f(centre + cv::Point(half, half)),
         cv::Point2f(centre + cv::Point(half, -half)), cv::Point2f(centre - cv::Point(half, half)));
    const cv::Mat moved = corners + jitter * side * symmetricField(corners.size(), 2, key);
    cv::Mat result;
    cv::warpAffine(picture, result, cv::getAffineTransform(corners, moved), picture.size(), cv::INTER_LINEAR,
                   cv::BORDER_REFLECT_101);
    return result;
}

cv::Mat stretchElastically(const cv::Mat& picture, const Severity& severity, const RandomKey& key) {
    const cv::Mat draws = symmetricField(picture.size(), 2, key.with("offsets"));
    const auto offsetsAt = [&](const Severity& standard) -> cv::Mat {
        const cv::Size2d deviation = cv::Size2d(picture.size()) * standard.of(elasticBlurs);
        return standard.of(elasticGains) * picture.rows *
               gaussianBlurred(draws, deviation, 3, cv::BORDER_REFLECT);
    };
    cv::Mat2f sources = severity.fade(cv::Mat::zeros(picture.size(), CV_32FC2), offsetsAt);
    for (int y = 0; y < sources.rows; ++y)
        for (int x = 0; x < sources.cols; ++x)
            sources(y, x) += cv::Vec2f(static_cast<float>(x), static_cast<float>(y));

    const double jitter = severity.of(affineJitters, 0);
    const cv::Mat source = jitter > 0 ? skewed(picture, jitter, key.with("corners")) : picture;
    cv::Mat stretched;
    cv::remap(source, stretched, sources, cv::noArray(), cv::INTER_LINEAR, cv::BORDER_REFLECT);
    return stretched;
}

/// Cuts the picture into bands, and gives each row the mean of the rows whose centres lie in its band. That
/// is Pillow's box filter, whereas OpenCV's weighs the rows at a band's edges by their area.
cv::Mat inBands(const cv::Mat& picture, double share) {
    const int bands = std::max(1, static_cast<int>(picture.rows * share));
    const double height = static_cast<double>(picture.rows) / bands;
    cv::Mat banded(picture.size(), picture.type());
    for (int y = 0; y < picture.rows; ++y) {
        const int band = cvFloor((y + 0.5) / height);
        const cv::Range rows(cvFloor(band * height + 0.5), cvFloor((band + 1) * height + 0.5));
        cv::reduce(picture.rowRange(rows), banded.row(y), 0, cv::REDUCE_AVG);
    }
    return roundedToLevels(banded);
}

cv::Mat pixelate(const cv::Mat& picture, const Severity& severity, const RandomKey& /*key*/) {
    const double share = severity.of(pixelateShares);
    return inBands(inBands(picture.t(), share).t(), share);
}

cv::Mat compressAsJpeg(const cv::Mat& picture, const Severity& severity, const RandomKey& /*key*/) {
    const std::span<const float> values = valuesOf(picture);
    const Image image{picture.rows, picture.cols, picture.channels(), {values.begin(), values.end()}};
    const Image decoded = decodeImage(encodeJpeg(image, cvRound(severity.of(jpegQualities))), "the JPEG");
    return pictureOf(decoded).clone();
}

} // namespace

Corruption contrastCorruption() {
    return {.name = "contrast",
            .title = "Contrast",
            .family = "Digital",
            .help = "Draws every value towards its channel's mean.",
            .scale = severityScale(),
            .apply = atAnySeverity<lowerContrast>};
}

Corruption elasticCorruption() {
    return {.name = "elastic-transform",
            .title = "Elastic transform",
            .family = "Digital",
            .help = "Stretches and squeezes small regions of the image.",
            .scale = severityScale(),
            .isRandom = true,
            .apply = atAnySeverity<stretchElastically>};
}

Corruption pixelateCorruption() {
    return {.name = "pixelate",
            .title = "Pixelate",
            .family = "Digital",
            .help = "Shrinks the image, and enlarges it again in blocks.",
            .scale = severityScale(),
            .apply = fadingBetweenSeverities<pixelate>};
}

Corruption jpegCorruption() {
    return {.name = "jpeg-compression",
            .title = "JPEG compression",
            .family = "Digital",
            .help = "Saves the image as a JPEG of low quality.",
            .scale = severityScale(),
            .apply = fadingBetweenSeverities<compressAsJpeg>};
}

} // namespace jostle
