#include "data/image_headers.h"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

namespace jostle {
namespace {

constexpr size_t pngSignature = 8;
constexpr size_t pngFraming = 12;

/// 0 past the end.
size_t numberAt(std::string_view bytes, size_t at, size_t width, bool bigEndian = true) {
    size_t value = 0;
    for (size_t i = 0; i < width && at + width <= bytes.size(); ++i)
        value = value * 256 + static_cast<uint8_t>(bytes[bigEndian ? at + i : at + width - 1 - i]);
    return value;
}

/// Each with its length, type, data and checksum.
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

} // namespace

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
    // The third number of the header, after the width and the height.
    int white = 0;
    size_t at = 2;
    for (int found = 0;
         found < 3 && (at = bytes.find_first_of("#0123456789", at)) != std::string_view::npos;) {
        if (bytes[at] == '#') {
            at = bytes.find('\n', at);
        } else {
            at = static_cast<size_t>(std::from_chars(&bytes[at], bytes.data() + bytes.size(), white).ptr -
                                     bytes.data());
            ++found;
        }
    }
    return white > 255 || (white > 0 && !asText) ? std::optional(white) : std::nullopt;
}

} // namespace jostle
