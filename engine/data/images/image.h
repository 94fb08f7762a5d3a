#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jostle {

/// Rows of pixels in 0..1, with their channels (grey, or red, green and blue) side by side.
struct Image {
    int64_t height = 0;
    int64_t width = 0;
    int64_t channels = 0;
    std::vector<float> pixels;
    std::vector<float> alpha; ///< It is empty if the image is opaque. Models never see it.
    bool eightBit = false;    ///< Every value is a whole number of 255ths.
};

/// The value of an 8-bit level. All code goes through this, so that equal levels are equal floats.
inline float fromLevel(int level) {
    return static_cast<float>(level) / 255;
}

/// The nearest 8-bit level.
inline uint8_t toLevel(float value) {
    constexpr float rounding = 0.5F;
    const float scaled = value * 255 + rounding;
    if (scaled >= 255)
        return 255;
    return scaled > 0 ? static_cast<uint8_t>(scaled) : 0;
}

/// Recognises the format by content, and turns the image upright.
Image readImage(const std::string& path);

/// Decodes the bytes of a file. If they are not an image, the refusal calls them `name`.
Image decodeImage(const std::string& file, const std::string& name);

/// Encodes an 8-bit PNG, with the alpha if there is one.
std::string encodePng(const Image& image);
/// `quality` runs from 1 to 100. JPEG has no alpha.
std::string encodeJpeg(const Image& image, int quality);

/// The extensions of the image files that can be read, in lower case and with their dots.
const std::vector<std::string>& imageExtensions();

} // namespace jostle
