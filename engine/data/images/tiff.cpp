#include "data/images/tiff.h"

#include "core/error.h"

#include <opencv2/core.hpp>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

namespace jostle {
namespace {

/// A TIFF that libtiff reads from memory, without printing its complaints.
class TiffFile {
public:
    explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
        const auto silent = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
        const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), silent, nullptr);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), silent, nullptr);
        const auto write = [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; };
        const auto close = [](thandle_t) { return 0; };
        const auto size = [](thandle_t self) { return toff_t{static_cast<TiffFile*>(self)->bytes_.size()}; };
        tiff_.reset(TIFFClientOpenExt("", "r", this, read, write, seek, close, size, nullptr, nullptr,
                                      options.get()));
    }

    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;

    /// Returns null if the file is damaged.
    TIFF* get() const { return tiff_.get(); }

    /// `Number` must be the type that libtiff gives for the tag. A missing field without a default is 0.
    template <class Number>
    Number field(uint32_t tag) const {
        Number value = 0;
        TIFFGetFieldDefaulted(get(), tag, &value);
        return value;
    }

    int width() const { return static_cast<int>(field<uint32_t>(TIFFTAG_IMAGEWIDTH)); }
    int height() const { return static_cast<int>(field<uint32_t>(TIFFTAG_IMAGELENGTH)); }
    int bits() const { return field<uint16_t>(TIFFTAG_BITSPERSAMPLE); }
    int samples() const { return field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL); }
    int photometric() const { return field<uint16_t>(TIFFTAG_PHOTOMETRIC); }

    bool isGrey() const {
        return photometric() == PHOTOMETRIC_MINISBLACK || photometric() == PHOTOMETRIC_MINISWHITE;
    }

    bool isPremultiplied() const {
        uint16_t count = 0;
        const uint16_t* meanings = nullptr;
        TIFFGetFieldDefaulted(get(), TIFFTAG_EXTRASAMPLES, &count, &meanings);
        return count > 0 && meanings[0] == EXTRASAMPLE_ASSOCALPHA;
    }

private:
    static tmsize_t read(thandle_t self, void* out, tmsize_t count) {
        TiffFile& file = *static_cast<TiffFile*>(self);
        const size_t from = std::min<size_t>(file.place_, file.bytes_.size());
        const size_t copied = file.bytes_.copy(static_cast<char*>(out), static_cast<size_t>(count), from);
        file.place_ += copied;
        return static_cast<tmsize_t>(copied);
    }

    static toff_t seek(thandle_t self, toff_t offset, int whence) {
        TiffFile& file = *static_cast<TiffFile*>(self);
        if (whence == SEEK_SET)
            file.place_ = 0;
        if (whence == SEEK_END)
            file.place_ = file.bytes_.size();
        file.place_ += offset;
        return file.place_;
    }

    std::string_view bytes_;
    toff_t place_ = 0;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

double mostPixelsPerByte(int compression) {
    switch (compression) {
    case COMPRESSION_NONE:
        return 8;
    case COMPRESSION_LZW: // A code of 12 bits stands for at most 4,096 bytes.
        return 8 * 2731;
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_DEFLATE:
        return deflatedPixelsPerByte;
    case COMPRESSION_PACKBITS: // Two bytes stand for at most 128.
        return 8 * 64;
    default:
        return INFINITY;
    }
}

/// How many of a pixel's samples make its colour. It is 0 where they are not plain levels of light or ink.
int colourSamples(const TiffFile& file) {
    if (file.isGrey())
        return 1;
    if (file.photometric() == PHOTOMETRIC_RGB)
        return 3;
    if (file.photometric() == PHOTOMETRIC_SEPARATED && file.field<uint16_t>(TIFFTAG_INKSET) == INKSET_CMYK)
        return 4;
    return 0;
}

/// Reads one of a row's samples. One of 9 to 15 bits becomes the high bits of 16.
int levelAt(const uint8_t* row, size_t index, int bits) {
    if (bits == 8)
        return row[index];
    uint16_t level = 0;
    if (bits == 16) {
        std::memcpy(&level, row + 2 * index, sizeof level);
        return level;
    }
    for (size_t bit = index * bits; bit < (index + 1) * bits; ++bit)
        level = static_cast<uint16_t>(2 * level + (row[bit / 8] >> (7 - bit % 8) & 1));
    return level << (16 - bits);
}

/// Gathers the strips or tiles, and their planes if the samples lie apart, into `levels`. Returns false if
/// the file is damaged.
template <class Level>
bool readLevels(const TiffFile& file, cv::Mat& levels) {
    TIFF* const tiff = file.get();
    const bool isTiled = TIFFIsTiled(tiff) != 0;
    const int bits = file.bits();
    const int samples = levels.channels();
    const int planes = file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1;
    const int sideBySide = samples / planes;
    const int64_t across = isTiled ? file.field<uint32_t>(TIFFTAG_TILEWIDTH) : levels.cols;
    const int64_t down = file.field<uint32_t>(isTiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const int64_t rowBytes = (across * sideBySide * bits + 7) / 8;
    if (across == 0 || down == 0)
        return false;
    // A strip may claim more rows than the image has.
    std::vector<uint8_t> piece(static_cast<size_t>(rowBytes * std::min<int64_t>(down, levels.rows)));

    const auto readPiece = [&](int plane, int64_t top, int64_t left) {
        const int64_t rows = std::min(down, levels.rows - top);
        const int64_t columns = std::min(across, levels.cols - left);
        const tmsize_t wanted = rows * rowBytes;
        const tmsize_t received =
            isTiled
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), piece.data(), wanted)
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), piece.data(), wanted);
        if (received != wanted)
            return false;
        for (int64_t row = 0; row < rows; ++row) {
            Level* const out = levels.ptr<Level>(static_cast<int>(top + row)) + left * samples + plane;
            if (planes == 1 && bits == 8 * sizeof(Level)) {
                std::memcpy(out, &piece[row * rowBytes], columns * samples * sizeof(Level));
                continue;
            }
            for (int64_t index = 0; index < columns * sideBySide; ++index)
                out[index * planes] = static_cast<Level>(levelAt(&piece[row * rowBytes], index, bits));
        }
        return true;
    };
    for (int plane = 0; plane < planes; ++plane)
        for (int64_t top = 0; top < levels.rows; top += down)
            for (int64_t left = 0; left < levels.cols; left += across)
                if (!readPiece(plane, top, left))
                    return false;
    return true;
}

/// Decodes grey, RGB or CMYK at its full depth.
template <class Level>
cv::Mat decodeLevels(const TiffFile& file, int colours) {
    constexpr uint32_t full = static_cast<Level>(-1);
    const int samples = file.samples();
    cv::Mat levels(file.height(), file.width(), CV_MAKETYPE(cv::DataType<Level>::depth, samples));
    if (!readLevels<Level>(file, levels))
        return {};

    const bool hasAlpha = samples > colours;
    const bool isPremultiplied = hasAlpha && file.isPremultiplied();
    const bool zeroIsWhite = file.photometric() == PHOTOMETRIC_MINISWHITE || colours == 4;
    const int shown = std::min(colours, 3);
    const int channels = hasAlpha ? shown + 1 : shown;
    if (!hasAlpha && !zeroIsWhite) {
        // These levels are the pixels already, once blue comes first.
        Level* const first = levels.ptr<Level>();
        for (size_t at = 0, end = levels.total() * samples; at < end && colours == 3; at += 3)
            std::swap(first[at], first[at + 2]);
        return levels;
    }
    cv::Mat pixels(levels.size(), CV_MAKETYPE(levels.depth(), channels));
    for (size_t pixel = 0, count = levels.total(); pixel < count; ++pixel) {
        const Level* const stored = levels.ptr<Level>() + pixel * samples;
        Level* const out = pixels.ptr<Level>() + pixel * channels;
        const auto light = [&](int sample) -> uint32_t {
            Level level = stored[sample];
            if (isPremultiplied && stored[colours] > 0)
                level = cv::saturate_cast<Level>(double{full} * level / stored[colours]);
            return zeroIsWhite ? full - level : level;
        };
        for (int channel = 0; channel < shown; ++channel) {
            // Black ink darkens each of the three colours.
            const uint32_t level = colours == 4 ? light(channel) * light(3) / full : light(channel);
            out[shown - 1 - channel] = static_cast<Level>(level);
        }
        if (hasAlpha)
            out[shown] = stored[colours];
    }
    return pixels;
}

/// Has libtiff turn palettes, YCbCr, Lab and samples of under 8 bits into 8-bit colours.
cv::Mat decodeConverted(const TiffFile& file) {
    cv::Mat_<cv::Vec3b> colours(file.height(), file.width());
    std::vector<uint32_t> packed(colours.total());
    constexpr int stopAtDamage = 1;
    // Asking for the file's own orientation keeps the rows as they are stored.
    if (TIFFReadRGBAImageOriented(file.get(), file.width(), file.height(), packed.data(),
                                  file.field<uint16_t>(TIFFTAG_ORIENTATION), stopAtDamage) == 0)
        return {};
    std::ranges::transform(packed, colours[0], [](uint32_t pixel) {
        return cv::Vec3b(TIFFGetB(pixel), TIFFGetG(pixel), TIFFGetR(pixel));
    });
    if (!file.isGrey())
        return colours;
    cv::Mat grey;
    cv::extractChannel(colours, grey, 0);
    return grey;
}

} // namespace

bool isTiff(std::string_view bytes) {
    return bytes.starts_with("II") || bytes.starts_with("MM");
}

ClaimedSize claimedTiffSize(std::string_view bytes) {
    const TiffFile file(bytes);
    if (file.get() == nullptr)
        return {};
    const auto number = [&](uint32_t tag) { return static_cast<double>(file.field<uint32_t>(tag)); };
    // Strips and tiles may share their bytes.
    const double pieces =
        TIFFIsTiled(file.get()) != 0 ? TIFFNumberOfTiles(file.get()) : TIFFNumberOfStrips(file.get());
    return {.width = number(TIFFTAG_IMAGEWIDTH),
            .height = number(TIFFTAG_IMAGELENGTH),
            .mostPixels = mostPixelsPerByte(file.field<uint16_t>(TIFFTAG_COMPRESSION)) * pieces *
                          static_cast<double>(bytes.size()),
            .tilePixels = number(TIFFTAG_TILEWIDTH) * number(TIFFTAG_TILELENGTH)};
}

DecodedTiff decodeTiff(std::string_view bytes, const std::string& name) {
    const TiffFile file(bytes);
    // Without this field, nothing says whether 0 is black or white.
    uint16_t photometric = 0;
    if (file.get() == nullptr || TIFFGetField(file.get(), TIFFTAG_PHOTOMETRIC, &photometric) == 0)
        return {};
    const int format = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if ((format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID) || file.bits() > 16)
        refuse("Can't read {}: its samples are not 8-bit or 16-bit whole numbers.", name);
    const int colours = colourSamples(file);
    const int mostSamples = colours > 0 ? colours + 1 : 4;
    if (file.samples() > mostSamples)
        refuse(
            "Can't read {}: it has {} channels, which are not its colours and one alpha. Save them as .npy.",
            name, file.samples());
    if (file.samples() < colours)
        return {};

    DecodedTiff decoded{.orientation = file.field<uint16_t>(TIFFTAG_ORIENTATION)};
    if (colours == 0 || file.bits() < 8)
        decoded.pixels = decodeConverted(file);
    else if (file.bits() == 8)
        decoded.pixels = decodeLevels<uint8_t>(file, colours);
    else
        decoded.pixels = decodeLevels<uint16_t>(file, colours);
    return decoded;
}

} // namespace jostle
