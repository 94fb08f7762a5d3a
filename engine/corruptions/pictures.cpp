#include "corruptions/pictures.h"

#include "corruptions/severity.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace jostle {
namespace {

/// A value that float arithmetic leaves this many levels under a whole one still counts as that one.
constexpr double levelSlack = 1e-3;

/// Adds `offset` levels to each value, and takes the nearest level.
cv::Mat onLevels(const cv::Mat& picture, double offset) {
    cv::Mat levels;
    picture.convertTo(levels, CV_8U, 255, offset + levelSlack);
    cv::Mat result(picture.size(), picture.type());
    const std::span<float> values = valuesOf(result);
    std::transform(levels.data, levels.data + values.size(), values.begin(), fromLevel);
    return result;
}

/// The two neighbours between which a sample lies, and the weight of the second.
struct ZoomTap {
    int first;
    int second;
    float weight;
};

/// The benchmark crops whole pixels, and stretches them with their end points fixed, as SciPy's zoom does.
/// That gives a few pixels too many, which CIFAR-10-C trims on both sides and imagecorruptions at the far
/// one.
std::vector<ZoomTap> zoomTaps(int size, double zoom, bool trimsBothSides) {
    const int kept = static_cast<int>(std::ceil(size / zoom));
    const int start = (size - kept) / 2;
    const int stretched = static_cast<int>(std::nearbyint(kept * zoom));
    const int trimmed = trimsBothSides ? (stretched - size) / 2 : 0;
    const double step = (kept - 1.0) / std::max(stretched - 1, 1);
    std::vector<ZoomTap> taps;
    taps.reserve(size);
    for (int i = 0; i < size; ++i) {
        const double position = start + (i + trimmed) * step;
        const int first = static_cast<int>(position);
        taps.push_back({first, std::min(first + 1, size - 1), static_cast<float>(position - first)});
    }
    return taps;
}

} // namespace

cv::Mat pictureOf(const Image& image) {
    return cv::Mat(image.pixels).reshape(static_cast<int>(image.channels), static_cast<int>(image.height));
}

Image imageOf(const cv::Mat& picture, const Image& original) {
    const cv::Mat cut = cutToLevels(picture);
    const std::span<const float> values = valuesOf(cut);
    return {.height = original.height,
            .width = original.width,
            .channels = original.channels,
            .pixels = {values.begin(), values.end()},
            .alpha = original.alpha,
            .eightBit = true};
}

std::span<float> valuesOf(cv::Mat& picture) {
    return {picture.ptr<float>(), picture.total() * picture.channels()};
}

std::span<const float> valuesOf(const cv::Mat& picture) {
    return {picture.ptr<float>(), picture.total() * picture.channels()};
}

cv::Mat cutToLevels(const cv::Mat& picture) {
    return onLevels(picture, -0.5);
}

cv::Mat roundedToLevels(const cv::Mat& picture) {
    return onLevels(picture, 0);
}

cv::Mat normalField(cv::Size size, int channels, const RandomKey& key) {
    cv::Mat field(size, CV_32FC(channels));
    key.fillNormal(valuesOf(field));
    return field;
}

cv::Mat symmetricField(cv::Size size, int channels, const RandomKey& key) {
    cv::Mat field(size, CV_32FC(channels));
    key.fillSymmetric(valuesOf(field));
    return field;
}

cv::Mat withChannels(const cv::Mat& plane, int channels) {
    cv::Mat picture;
    cv::merge(std::vector<cv::Mat>(channels, plane), picture);
    return picture;
}

cv::Mat gaussianBlurred(const cv::Mat& picture, cv::Size2d deviation, double reach, int border) {
    const auto taps = [reach](double along) { return 2 * static_cast<int>(std::lround(reach * along)) + 1; };
    cv::Mat blurred;
    cv::GaussianBlur(picture, blurred, {taps(deviation.width), taps(deviation.height)}, deviation.width,
                     deviation.height, border);
    return blurred;
}

cv::Mat streaked(const cv::Mat& picture, double radius, double deviation, double degrees) {
    const int reach = static_cast<int>(std::lround(2 * radius));
    std::vector<double> weights(reach + 1, 1);
    for (int tap = 1; tap <= reach; ++tap)
        weights[tap] = std::exp(-0.5 * std::pow(tap / deviation, 2));
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

    cv::Mat padded;
    cv::copyMakeBorder(picture, padded, reach, reach, reach, reach, cv::BORDER_REPLICATE);
    const double angle = degrees * std::numbers::pi / 180;
    cv::Mat sum = cv::Mat::zeros(picture.size(), picture.type());
    for (int tap = 0; tap <= reach; ++tap) {
        const cv::Point corner(reach + cvRound(tap * std::cos(angle)),
                               reach + cvRound(tap * std::sin(angle)));
        cv::scaleAdd(padded(cv::Rect(corner, picture.size())), weights[tap] / total, sum, sum);
    }
    return sum;
}

void addZoomed(const cv::Mat& picture, double zoom, cv::Mat& sum) {
    const bool isSmall = takesSmallConstants(picture.size());
    const std::vector<ZoomTap> rows = zoomTaps(picture.rows, zoom, isSmall);
    const int channels = picture.channels();
    std::vector<ZoomTap> alongRow;
    for (const ZoomTap& column : zoomTaps(picture.cols, zoom, isSmall))
        for (int channel = 0; channel < channels; ++channel)
            alongRow.push_back(
                {column.first * channels + channel, column.second * channels + channel, column.weight});

    cv::Mat blended;
    for (int y = 0; y < picture.rows; ++y) {
        const ZoomTap& row = rows[y];
        cv::addWeighted(picture.row(row.first), 1 - row.weight, picture.row(row.second), row.weight, 0,
                        blended);
        const float* source = blended.ptr<float>();
        auto* target = sum.ptr<float>(y);
        for (const ZoomTap& tap : alongRow)
            *target++ += source[tap.first] + tap.weight * (source[tap.second] - source[tap.first]);
    }
}

} // namespace jostle
