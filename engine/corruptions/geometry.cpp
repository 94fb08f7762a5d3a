#include "corruptions/families.h"
#include "corruptions/pictures.h"

#include <cmath>
#include <opencv2/imgproc.hpp>

namespace jostle {
namespace {

// These are odd, so that each grid has the identity in its middle.
constexpr size_t gridAngles = 31;
constexpr size_t gridShiftsPerAxis = 5;
constexpr size_t gridSizes = 11;

/// Spaces `count` points evenly from −1 to 1.
double gridPosition(size_t point, size_t count) {
    return 2 * static_cast<double>(point) / static_cast<double>(count - 1) - 1;
}

/// Turns the image anticlockwise and enlarges it, both about its centre, and then shifts it. Black fills the
/// rest.
Image warped(const Image& image, double degrees, double factor, cv::Point2d shift) {
    const cv::Mat picture = pictureOf(image);
    const cv::Point2d centre((picture.cols - 1) / 2.0, (picture.rows - 1) / 2.0);
    cv::Matx23d map = cv::getRotationMatrix2D_(centre, degrees, factor);
    map(0, 2) += shift.x;
    map(1, 2) += shift.y;
    cv::Mat result;
    cv::warpAffine(picture, result, map, picture.size());
    return imageOf(roundedToLevels(result), image);
}

Image rotateAt(const Image& image, double degrees, size_t point) {
    return warped(image, degrees * gridPosition(point, gridAngles), 1, {});
}

Image shiftAt(const Image& image, double pixels, size_t point) {
    const cv::Point2d direction(gridPosition(point % gridShiftsPerAxis, gridShiftsPerAxis),
                                gridPosition(point / gridShiftsPerAxis, gridShiftsPerAxis));
    return warped(image, 0, 1, pixels * direction);
}

Image scaleAt(const Image& image, double change, size_t point) {
    return warped(image, 0, std::pow(1 + change, gridPosition(point, gridSizes)), {});
}

/// The plain level is the last point of the grid.
template <Corruption::ApplyAt ApplyAt, size_t Points>
Image atGridsEnd(const Image& image, double level, const RandomKey& /*key*/) {
    return ApplyAt(image, level, Points - 1);
}

} // namespace

Corruption rotateCorruption() {
    return {.name = "rotate",
            .title = "Rotation",
            .family = "Geometry",
            .help = "Turns the image anticlockwise about its centre, with black outside.",
            .scale = {.name = "degrees", .highest = 180, .standard = {5, 10, 15, 20, 30, 45}, .unit = "°"},
            .apply = atGridsEnd<rotateAt, gridAngles>,
            .gridPoints = gridAngles,
            .applyAt = rotateAt};
}

Corruption shiftCorruption() {
    constexpr size_t points = gridShiftsPerAxis * gridShiftsPerAxis;
    return {.name = "shift",
            .title = "Shift",
            .family = "Geometry",
            .help = "Moves the image to the right and down, with black outside.",
            .scale = {.name = "pixels", .highest = 64, .standard = {1, 2, 3, 4, 6, 8}, .unit = " px"},
            .apply = atGridsEnd<shiftAt, points>,
            .gridPoints = points,
            .applyAt = shiftAt};
}

Corruption scaleCorruption() {
    return {.name = "scale",
            .title = "Scale",
            .family = "Geometry",
            .help = "Enlarges the image about its centre, so that 0.2 makes it 1.2 times as large.",
            .scale = {.name = "change of size", .highest = 1, .standard = {0.1, 0.2, 0.3, 0.4, 0.5}},
            .apply = atGridsEnd<scaleAt, gridSizes>,
            .gridPoints = gridSizes,
            .applyAt = scaleAt};
}

} // namespace jostle
