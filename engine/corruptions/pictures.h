#pragma once

#include "core/random.h"
#include "data/images/image.h"

#include <opencv2/core.hpp>
#include <span>

/// The steps that several families of corruptions share. A picture is a matrix of floats from 0 to 1, with
/// red first.
namespace jostle {

/// Returns a view of the image's pixels, which must not be written to.
cv::Mat pictureOf(const Image& image);

/// Returns the picture as an 8-bit image with the alpha of `original`. Values are rounded down, as in the
/// benchmark.
Image imageOf(const cv::Mat& picture, const Image& original);

/// The picture must be continuous, as a new one is.
std::span<float> valuesOf(cv::Mat& picture);
std::span<const float> valuesOf(const cv::Mat& picture);

/// These clip to 0..1, and move each value to the 8-bit level below it or to the nearest one.
cv::Mat cutToLevels(const cv::Mat& picture);
cv::Mat roundedToLevels(const cv::Mat& picture);

/// The values of these are standard normal, and uniform on (−1, 1).
cv::Mat normalField(cv::Size size, int channels, const RandomKey& key);
cv::Mat symmetricField(cv::Size size, int channels, const RandomKey& key);

/// Repeats a single channel.
cv::Mat withChannels(const cv::Mat& plane, int channels);

/// Blurs with a Gaussian that ends `reach` deviations from its centre. `border` is one of OpenCV's.
cv::Mat gaussianBlurred(const cv::Mat& picture, cv::Size2d deviation, double reach, int border);

/// Smears the picture along a line, with one side of a Gaussian of 2·radius + 1 taps. Edge pixels repeat.
cv::Mat streaked(const cv::Mat& picture, double radius, double deviation, double degrees);

/// Enlarges the picture's middle by `zoom`, and adds that to `sum`, which has the picture's size.
void addZoomed(const cv::Mat& picture, double zoom, cv::Mat& sum);

} // namespace jostle
