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
    std::vector<float> alpha; ///< Empty if the image is opaque. Models never see it.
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
    return scaled >= 255 ? 255 : scaled > 0 ? static_cast<uint8_t>(scaled) : 0;
}

/// Recognises the format by content, and turns the image upright.
Image readImage(const std::string& path);

/// `name` is for the message, if the bytes are no image.
Image decodeImage(const std::string& file, const std::string& name);

/// An 8-bit PNG, with the alpha if there is one.
std::string encodePng(const Image& image);
/// `quality` runs from 1 to 100. JPEG has no alpha.
std::string encodeJpeg(const Image& image, int quality);

/// Lower case, with their dots.
const std::vector<std::string>& imageExtensions();

} // namespace jostle
