#include "data/images/image_headers.h"

#include "data/images/tiff.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <vector>

namespace jostle {
namespace {

constexpr size_t pngSignature = 8;
constexpr size_t pngFraming = 12;

/// Reads an unsigned number of `width` bytes. Returns 0 if it would reach past the end.
size_t numberAt(std::string_view bytes, size_t at, size_t width, bool bigEndian = true) {
    size_t value = 0;
    for (size_t i = 0; i < width && at + width <= bytes.size(); ++i)
        value = value * 256 + static_cast<uint8_t>(bytes[bigEndian ? at + i : at + width - 1 - i]);
    return value;
}

/// Splits a PNG into its chunks, each with its length, type, data and checksum.
std::vector<std::string_view> pngChunks(std::string_view png) {
    std::vector<std::string_view> chunks;
    for (size_t at = pngSignature; at + pngFraming + numberAt(png, at, 4) <= png.size();
         at += chunks.back().size())
        chunks.push_back(png.substr(at, pngFraming + numberAt(png, at, 4)));
    return chunks;
}

std::string_view exifOf(std::string_view bytes) {
    if (bytes.starts_with("\x89PNG"))
        for (const std::string_view chunk : pngChunks(bytes))
            if (chunk.substr(4, 4) == "eXIf")
                return chunk.substr(8);
    if (bytes.starts_with("RIFF"))
        for (size_t at = 12; at + 8 <= bytes.size();
             at += 8 + (numberAt(bytes, at + 4, 4, false) + 1) / 2 * 2)
            if (bytes.substr(at, 4) == "EXIF")
                return bytes.substr(at + 8);
    return {};
}

/// The width, the height, and the level of white.
std::array<int, 3> netpbmHeader(std::string_view bytes) {
    std::array<int, 3> numbers{};
    size_t at = 2;
    size_t found = 0;
    while (found < numbers.size()) {
        at = bytes.find_first_of("#0123456789", at);
        if (at == std::string_view::npos)
            break;
        if (bytes[at] == '#') {
            at = bytes.find('\n', at);
            continue;
        }
        const char* end = std::from_chars(&bytes[at], bytes.data() + bytes.size(), numbers[found]).ptr;
        at = static_cast<size_t>(end - bytes.data());
        ++found;
    }
    return numbers;
}

using Sides = std::pair<size_t, size_t>;

Sides jpegSides(std::string_view bytes) {
    // Decoders pass over stray bytes between segments.
    for (size_t at = bytes.find('\xff', 2); at != std::string_view::npos; at = bytes.find('\xff', at)) {
        const size_t marker = numberAt(bytes, at + 1, 1);
        if (marker >= 0xc0 && marker <= 0xcf && marker != 0xc4 && marker != 0xc8 && marker != 0xcc)
            return {numberAt(bytes, at + 7, 2), numberAt(bytes, at + 5, 2)};
        const bool hasLength = marker > 1 && marker != 0xff && (marker < 0xd0 || marker > 0xd9);
        at += hasLength ? 2 + numberAt(bytes, at + 2, 2) : 1;
    }
    return {};
}

Sides webpSides(std::string_view bytes) {
    const auto bits = [&](size_t at, int shift, int count) {
        return numberAt(bytes, at, 4, false) >> shift & ((size_t{1} << count) - 1);
    };
    switch (numberAt(bytes, 15, 1)) {
    case 'X':
        return {bits(24, 0, 24) + 1, bits(27, 0, 24) + 1};
    case 'L':
        return {bits(21, 0, 14) + 1, bits(21, 14, 14) + 1};
    default:
        return {bits(26, 0, 14), bits(26, 16, 14)};
    }
}

Sides bmpSides(std::string_view bytes) {
    if (numberAt(bytes, 14, 4, false) == 12)
        return {numberAt(bytes, 18, 2, false), numberAt(bytes, 20, 2, false)};
    // A negative height says that the top row comes first.
    return {numberAt(bytes, 18, 4, false),
            std::abs(int64_t{static_cast<int32_t>(numberAt(bytes, 22, 4, false))})};
}

} // namespace

ClaimedSize claimedSize(std::string_view bytes) {
    const auto claim = [&](Sides sides, double pixelsPerByte) {
        return ClaimedSize{static_cast<double>(sides.first), static_cast<double>(sides.second),
                           pixelsPerByte * static_cast<double>(bytes.size())};
    };
    if (bytes.starts_with("\x89PNG"))
        return claim({numberAt(bytes, 16, 4), numberAt(bytes, 20, 4)}, deflatedPixelsPerByte);
    if (bytes.starts_with("\xff\xd8"))
        return claim(jpegSides(bytes), deflatedPixelsPerByte);
    if (bytes.starts_with("BM"))
        return claim(bmpSides(bytes), deflatedPixelsPerByte);
    if (bytes.starts_with("GIF8"))
        return claim({numberAt(bytes, 6, 2, false), numberAt(bytes, 8, 2, false)}, INFINITY);
    if (isTiff(bytes))
        return claimedTiffSize(bytes);
    if (bytes.starts_with("RIFF"))
        return claim(webpSides(bytes), INFINITY);
    if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6')
        return claim({netpbmHeader(bytes)[0], netpbmHeader(bytes)[1]}, 8);
    return {};
}

bool isCutJpeg(std::string_view bytes) {
    if (!bytes.starts_with("\xff\xd8"))
        return false;
    // A thumbnail in the header has an end marker of its own, so look from the first scan on.
    size_t at = 2;
    while (numberAt(bytes, at, 1) == 0xff && numberAt(bytes, at + 1, 1) != 0xda)
        at += numberAt(bytes, at + 1, 1) == 0xff ? 1 : 2 + numberAt(bytes, at + 2, 2);
    return bytes.find("\xff\xd9", at) == std::string_view::npos;
}

std::string barePng(std::string_view png) {
    std::string bare(png.substr(0, pngSignature));
    for (const std::string_view chunk : pngChunks(png)) {
        const std::string_view type = chunk.substr(4, 4);
        if (type != "IHDR" && type != "PLTE" && type != "tRNS" && type != "IDAT" && type != "IEND")
            continue;
        if (crc32_z(0, reinterpret_cast<const Bytef*>(&chunk[4]), chunk.size() - 8) !=
            numberAt(chunk, chunk.size() - 4, 4))
            break;
        bare += chunk;
        if (type == "IEND")
            return bare;
    }
    return {};
}

std::optional<int> transparentGrey(std::string_view bytes) {
    const size_t depth = numberAt(bytes, 24, 1);
    if (!bytes.starts_with("\x89PNG") || numberAt(bytes, 25, 1) != 0 || depth == 0)
        return std::nullopt;
    for (const std::string_view chunk : pngChunks(bytes))
        if (chunk.substr(4, 4) == "tRNS")
            return static_cast<int>(numberAt(chunk, 8, 2) * (depth < 8 ? 255 / ((1U << depth) - 1) : 1));
    return std::nullopt;
}

int chunkOrientation(std::string_view bytes) {
    constexpr size_t orientationTag = 0x0112;
    std::string_view exif = exifOf(bytes);
    if (exif.starts_with("Exif") && exif.size() > 6)
        exif.remove_prefix(6);
    const bool big = exif.starts_with("MM");
    const size_t directory = numberAt(exif, 4, 4, big);
    for (size_t entry = 0; entry < numberAt(exif, directory, 2, big); ++entry)
        if (const size_t at = directory + 2 + 12 * entry; numberAt(exif, at, 2, big) == orientationTag)
            if (const size_t orientation = numberAt(exif, at + 8, 2, big);
                orientation >= 1 && orientation <= 8)
                return static_cast<int>(orientation);
    return 1;
}

std::optional<int> netpbmWhite(std::string_view bytes) {
    const bool asText = bytes.starts_with("P2") || bytes.starts_with("P3");
    if (!asText && !bytes.starts_with("P5") && !bytes.starts_with("P6"))
        return std::nullopt;
    const int white = netpbmHeader(bytes)[2];
    return white > 255 || (white > 0 && !asText) ? std::optional(white) : std::nullopt;
}

} // namespace jostle
