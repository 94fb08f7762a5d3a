#include "data/image.h"

#include "core/error.h"
#include "core/files.h"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <zlib.h>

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

cv::Mat decode(const std::string& bytes) {
    [[maybe_unused]] static const auto quiet =
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    // Reading unchanged keeps the alpha but ignores the orientation; a JPEG has only the latter.
    const int flags =
        bytes.starts_with("\xff\xd8") ? cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH : cv::IMREAD_UNCHANGED;
    if (bytes.empty() || bytes.size() > INT32_MAX)
        return {};
    try {
        return cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())), flags);
    } catch (const cv::Exception&) {
        return {};
    }
}

/// A JPEG decoder fills in what is missing with grey, and says nothing.
bool isCutJpeg(std::string_view bytes) {
    if (!bytes.starts_with("\xff\xd8"))
        return false;
    size_t at = 2;
    const auto byte = [&](size_t index) { return static_cast<size_t>(static_cast<uint8_t>(bytes[index])); };
    while (at + 4 <= bytes.size() && byte(at) == 0xff && byte(at + 1) != 0xda)
        at += byte(at + 1) == 0xff ? 1 : 2 + 256 * byte(at + 2) + byte(at + 3);
    return bytes.find("\xff\xd9", at) == std::string_view::npos;
}

/// A PNG with only the chunks that make its pixels; empty if it is damaged. libpng would print its
/// complaints about those, and about colour profiles, straight to standard error.
std::string bareChunks(std::string_view png) {
    constexpr size_t signature = 8;
    constexpr size_t framing = 12;
    const auto number = [&](size_t at) {
        size_t value = 0;
        for (const char byte : png.substr(at, 4))
            value = value * 256 + static_cast<uint8_t>(byte);
        return value;
    };
    std::string bare(png.substr(0, signature));
    for (size_t at = signature; at + framing <= png.size() && at + framing + number(at) <= png.size();
         at += framing + number(at)) {
        const std::string_view type = png.substr(at + 4, 4);
        if (type != "IHDR" && type != "PLTE" && type != "tRNS" && type != "IDAT" && type != "IEND")
            continue;
        if (crc32_z(0, reinterpret_cast<const Bytef*>(&png[at + 4]), 4 + number(at)) !=
            number(at + 8 + number(at)))
            break;
        bare += png.substr(at, framing + number(at));
        if (type == "IEND")
            return bare;
    }
    return {};
}

} // namespace

Image readImage(const std::string& path) {
    std::string bytes = readFile(path);
    if (bytes.starts_with("\x89PNG"))
        bytes = bareChunks(bytes);
    const cv::Mat decoded = isCutJpeg(bytes) ? cv::Mat() : decode(bytes);
    if (decoded.empty())
        refuse("Can't read {}: it is damaged, or not a PNG, JPEG, WebP, TIFF, BMP or PNM image.",
               fileName(path));

    Image image{decoded.rows, decoded.cols, decoded.channels() < 3 ? 1 : 3, {}, {}, decoded.depth() == CV_8U};
    if (decoded.depth() == CV_8U)
        unpack<uint8_t>(decoded, image, [](uint8_t level) { return fromLevel(level); });
    else if (decoded.depth() == CV_16U)
        unpack<uint16_t>(decoded, image, [](uint16_t level) { return static_cast<float>(level) / 65535; });
    else
        refuse("Can't read {}: its samples are not 8-bit or 16-bit whole numbers.", fileName(path));
    return image;
}

std::string encodePng(const Image& image) {
    // OpenCV can't write grey with alpha, so that becomes colour with equal channels.
    const int stored = image.alpha.empty() ? static_cast<int>(image.channels) : 4;
    cv::Mat packed(static_cast<int>(image.height), static_cast<int>(image.width), CV_8UC(stored));
    for (size_t i = 0; i < packed.total(); ++i) {
        for (int channel = 0; channel < stored; ++channel) {
            const int64_t source = image.channels == 1 ? 0 : 2 - channel;
            packed.data[i * stored + channel] =
                toLevel(channel == 3 ? image.alpha[i] : image.pixels[i * image.channels + source]);
        }
    }
    std::vector<uint8_t> bytes;
    cv::imencode(".png", packed, bytes);
    return {bytes.begin(), bytes.end()};
}

const std::vector<std::string>& imageExtensions() {
    static const std::vector<std::string> extensions = {".png", ".jpg",  ".jpeg", ".jfif", ".webp",
                                                        ".tif", ".tiff", ".bmp",  ".ppm",  ".pgm",
                                                        ".pbm", ".pnm",  ".gif"};
    return extensions;
}

} // namespace jostle
