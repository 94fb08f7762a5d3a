#pragma once

#include <optional>
#include <string>

/// What OpenCV doesn't tell about an image file, read from the file's bytes.
namespace jostle {

/// This is one bit a pixel, at deflate's best ratio.
constexpr double deflatedPixelsPerByte = 8 * 1032;

struct ClaimedSize {
    double width = 0; ///< Both are 0 if the header doesn't say.
    double height = 0;
    double mostPixels = 0; ///< The most that a file of this length and format can hold.
    double tilePixels = 0; ///< The size of a TIFF's tiles. Its decoder takes memory for a whole tile.
};

ClaimedSize claimedSize(std::string_view bytes);

/// Whether a JPEG file is cut short. Its decoder would fill in the rest with grey, and say nothing.
bool isCutJpeg(std::string_view bytes);

/// Returns the PNG with only the chunks that make its pixels, or an empty string if it is damaged. libpng
/// would print its complaints about damage and about colour profiles straight to standard error.
std::string barePng(std::string_view png);

/// The one level of a grey PNG that is transparent, if it has one, on a scale of 8 or 16 bits.
std::optional<int> transparentGrey(std::string_view bytes);

/// The EXIF orientation of a PNG or WebP file, from 1 (upright) to 8.
int chunkOrientation(std::string_view bytes);

/// The level that stands for white, where the file is a PGM or PPM whose levels OpenCV leaves unscaled.
std::optional<int> netpbmWhite(std::string_view bytes);

} // namespace jostle
