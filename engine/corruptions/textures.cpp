#include "corruptions/textures.h"

#include "corruptions/pictures.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

namespace jostle {
namespace {

/// `side` is a power of two, and the square wraps round at its edges.
cv::Mat diamondSquare(int side, double decay, const RandomKey& key) {
    // A cell holds its own draw until its turn comes.
    cv::Mat1f heights = symmetricField({side, side}, 1, key);
    heights(0, 0) = 0;
    const auto at = [&heights, last = side - 1](int y, int x) -> float& {
        return heights(y & last, x & last);
    };
    float jitter = 1;
    for (int half = side / 2; half >= 1; half /= 2) {
        for (int y = half; y < side; y += 2 * half) {
            for (int x = half; x < side; x += 2 * half) {
                const float corners = at(y - half, x - half) + at(y - half, x + half) +
                                      at(y + half, x - half) + at(y + half, x + half);
                at(y, x) = corners / 4 + jitter * at(y, x);
            }
        }
        for (int y = 0; y < side; y += half) {
            for (int x = (y + half) % (2 * half); x < side; x += 2 * half) {
                const float sides = at(y - half, x) + at(y + half, x) + at(y, x - half) + at(y, x + half);
                at(y, x) = sides / 4 + jitter * at(y, x);
            }
        }
        jitter /= static_cast<float>(decay * decay);
    }
    cv::normalize(heights, heights, 0, 1, cv::NORM_MINMAX);
    return heights;
}

/// Draws a stem with barbs on both sides, which shorten towards its tip.
void drawIceFeather(cv::Mat& pane, double longest, const RandomKey& key) {
    const cv::Point2d root(key.uniform(0) * pane.cols, key.uniform(1) * pane.rows);
    const double angle = 2 * std::numbers::pi * key.uniform(2);
    const double length = longest * std::lerp(0.3, 1.0, key.uniform(3));
    const cv::Scalar shade(std::lerp(90.0, 255.0, key.uniform(4)));
    const auto towards = [](double direction) {
        return cv::Point2d(std::cos(direction), std::sin(direction));
    };
    cv::line(pane, root, root + length * towards(angle), shade, 1, cv::LINE_AA);

    constexpr int barbs = 10;
    for (int barb = 0; barb < barbs; ++barb) {
        const double along = (barb + key.uniform(5 + barb)) / barbs;
        const cv::Point2d start = root + along * length * towards(angle);
        const double turn = (barb % 2 == 0 ? 1 : -1) * std::numbers::pi / 3;
        cv::line(pane, start, start + 0.4 * (1 - along) * length * towards(angle + turn), shade, 1,
                 cv::LINE_AA);
    }
}

} // namespace

cv::Mat plasmaTexture(cv::Size size, double decay, const RandomKey& key) {
    const auto side = static_cast<int>(std::bit_ceil<unsigned>(std::max({size.width, size.height, 2})));
    // A larger square would take much memory, for detail that is too faint to see.
    constexpr int largestSide = 2048;
    const int shrinking = std::max(1, side / largestSide);
    const cv::Size drawn((size.width + shrinking - 1) / shrinking, (size.height + shrinking - 1) / shrinking);
    cv::Mat clouds;
    cv::resize(diamondSquare(side / shrinking, decay, key)(cv::Rect({}, drawn)), clouds, size);
    return clouds;
}

cv::Mat frostTexture(cv::Size size, const RandomKey& key) {
    const double longest = std::max(8.0, 0.15 * std::min(size.width, size.height));
    const int feathers = cvCeil(size.area() / std::pow(longest, 1.5));
    cv::Mat pane = cv::Mat::zeros(size, CV_8U);
    const RandomKey featherKey = key.with("feathers");
    for (int feather = 0; feather < feathers; ++feather)
        drawIceFeather(pane, longest, featherKey.with(feather));
    cv::Mat ice;
    pane.convertTo(ice, CV_32F, 1.0 / 255);
    ice = gaussianBlurred(ice, {0.6, 0.6}, 3, cv::BORDER_REFLECT);

    const cv::Mat mist = plasmaTexture(size, 1.4, key.with("mist"));
    const cv::Mat brightness = 0.36 + 0.42 * mist + 0.3 * ice;
    cv::Mat frost;
    const cv::Matx31f paleBlue(0.88F, 0.98F, 1.06F);
    cv::transform(brightness, frost, paleBlue);
    return frost;
}

} // namespace jostle
