#include "data/images/image.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "data/images/gif.h"
#include "data/images/heif.h"
#include "data/images/image_headers.h"
#include "data/images/tiff.h"
#include "data/unread_formats.h"
#include "io/files.h"

#include <algorithm>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

namespace jostle {
namespace {

template <class Stored, class Convert>
void unpack(const cv::Mat& decoded, Image& image, Convert convert) {
    const int stored = decoded.channels();
    const size_t count = decoded.total();
    const auto* values = decoded.ptr<Stored>();
    image.pixels.resize(count * static_cast<size_t>(image.channels));
    // OpenCV keeps blue first.
    for (int64_t channel = 0; channel < image.channels; ++channel)
        for (size_t i = 0; i < count; ++i)
            image.pixels[i * image.channels + channel] =
                convert(values[i * stored + image.channels - 1 - channel]);
    if (stored > image.channels) {
        image.alpha.resize(count);
        for (size_t i = 0; i < count; ++i)
            image.alpha[i] = convert(values[i * stored + stored - 1]);
    }
}

/// Reading a file unchanged keeps its alpha, but leaves the orientation to us.
void turnUpright(cv::Mat& image, int orientation) {
    if (orientation >= 5)
        image = image.t();
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7)
        cv::flip(image, image, 1);
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8)
        cv::flip(image, image, 0);
}

std::string encode(const Image& image, int stored, const char* extension, const std::vector<int>& options) {
    cv::Mat packed(static_cast<int>(image.height), static_cast<int>(image.width), CV_8UC(stored));
    for (size_t i = 0, count = packed.total(); i < count; ++i) {
        for (int channel = 0; channel < stored; ++channel) {
            const int64_t source = image.channels == 1 ? 0 : 2 - channel;
            packed.data[i * stored + channel] =
                toLevel(channel == 3 ? image.alpha[i] : image.pixels[i * image.channels + source]);
        }
    }
    std::vector<uint8_t> bytes;
    cv::imencode(extension, packed, bytes, options);
    return {bytes.begin(), bytes.end()};
}

cv::Mat decode(const std::string& bytes) {
    [[maybe_unused]] static const auto quiet =
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    // A JPEG has no alpha to lose, so it is read in the mode in which OpenCV turns it upright.
    const int flags =
        bytes.starts_with("\xff\xd8") ? cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH : cv::IMREAD_UNCHANGED;
    if (bytes.empty() || bytes.size() > INT32_MAX)
        return {};
    try {
        const cv::_InputArray file(reinterpret_cast<const uint8_t*>(bytes.data()),
                                   static_cast<int>(bytes.size()));
        return cv::imdecode(file, flags);
    } catch (const cv::Exception&) {
        return {};
    }
}

/// Refuses a size that is past the limits. Returns false if the header is of no format that is read, or
/// states no size.
bool checkSize(const std::string& bytes, const std::string& name) {
    const auto [width, height, mostPixels, tilePixels] = claimedSize(bytes);
    if (width * height > limits::imagePixels)
        refuse("Can't read {}: its {:.0f}×{:.0f} pixels are past the limit of {} million.", name, width,
               height, limits::imagePixels / 1'000'000);
    if (width * height > mostPixels)
        refuse("Can't read {}: it is too short for the {:.0f}×{:.0f} pixels that its header promises.", name,
               width, height);
    if (tilePixels > std::max<double>(4 * width * height, limits::spareTilePixels))
        refuse("Can't read {}: its tiles of {:.0f} pixels are far larger than its {:.0f}×{:.0f} image.", name,
               tilePixels, width, height);
    constexpr double bytesPerPixel = 20; // Four channels, as decoded and as floats.
    requireMemory(std::max(width * height, tilePixels) * bytesPerPixel, name);
    return width * height > 0;
}

} // namespace

Image readImage(const std::string& path) {
    return decodeImage(readFile(path), fileName(path));
}

Image decodeImage(const std::string& file, const std::string& name) {
    if (isHeif(file))
        return decodeHeif(file, name);
    refuseUnreadFormat(file, name);
    const bool hasSize = checkSize(file, name);
    const bool isGif = file.starts_with("GIF8");
    if (std::optional<Image> frame = isGif ? decodeGif(file) : std::nullopt)
        return std::move(*frame);
    cv::Mat decoded;
    int orientation = chunkOrientation(file);
    if (hasSize && isTiff(file)) {
        DecodedTiff tiff = decodeTiff(file, name);
        decoded = std::move(tiff.pixels);
        orientation = tiff.orientation;
    } else if (hasSize && !isGif && !isCutJpeg(file)) {
        decoded = decode(file.starts_with("\x89PNG") ? barePng(file) : file);
    }
    if (decoded.empty())
        refuse("Can't read {}: it is damaged, or not a PNG, JPEG, WebP, TIFF, BMP, GIF, HEIC, AVIF or PNM "
               "image.",
               name);

    turnUpright(decoded, orientation);

    const int full = decoded.depth() == CV_8U ? 255 : 65535;
    const auto white = static_cast<float>(netpbmWhite(file).value_or(full));
    const auto share = [white](int level) { return std::min(static_cast<float>(level) / white, 1.0F); };
    Image image{.height = decoded.rows,
                .width = decoded.cols,
                .channels = decoded.channels() < 3 ? 1 : 3,
                .eightBit = white == 255};
    if (decoded.depth() == CV_8U)
        unpack<uint8_t>(decoded, image, share);
    else if (decoded.depth() == CV_16U)
        unpack<uint16_t>(decoded, image, share);
    else
        refuse("Can't read {}: its samples are not 8-bit or 16-bit whole numbers.", name);
    if (const std::optional<int> level = transparentGrey(file); level && image.alpha.empty())
        for (const float value : image.pixels)
            image.alpha.push_back(value == share(*level) ? 0 : 1);
    return image;
}

std::string encodePng(const Image& image) {
    // OpenCV can't write grey with alpha, so that becomes colour with equal channels.
    return encode(image, image.alpha.empty() ? static_cast<int>(image.channels) : 4, ".png", {});
}

std::string encodeJpeg(const Image& image, int quality) {
    return encode(image, static_cast<int>(image.channels), ".jpg", {cv::IMWRITE_JPEG_QUALITY, quality});
}

const std::vector<std::string>& imageExtensions() {
    static const std::vector<std::string> extensions = {".png",  ".jpg",  ".jpeg", ".jfif", ".webp", ".tif",
                                                        ".tiff", ".bmp",  ".ppm",  ".pgm",  ".pbm",  ".pnm",
                                                        ".gif",  ".heic", ".heif", ".avif"};
    return extensions;
}

} // namespace jostle
