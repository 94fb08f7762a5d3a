#include "io/gzip.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <memory>
#include <new>

namespace jostle {
namespace {

/// Hands the content to `take` piece by piece.
void inflateMembers(std::string_view packed, const std::function<void(std::string_view)>& take) {
    constexpr int withGzipHeader = 16 + MAX_WBITS;
    z_stream stream{};
    if (inflateInit2(&stream, withGzipHeader) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
    std::string piece(size_t{1} << 16, '\0');
    while (true) {
        const auto offered = static_cast<uInt>(std::min<size_t>(packed.size(), UINT_MAX));
        stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
        stream.avail_in = offered;
        stream.next_out = reinterpret_cast<Bytef*>(piece.data());
        stream.avail_out = static_cast<uInt>(piece.size());
        const int status = inflate(&stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            refuse("It is a gzip file that is damaged or cut short.");
        packed.remove_prefix(offered - stream.avail_in);
        take({piece.data(), piece.size() - stream.avail_out});
        if (status != Z_STREAM_END)
            continue;
        // Another member may follow, or the zeros that fill a block.
        if (packed.find_first_not_of('\0') == std::string_view::npos)
            return;
        inflateReset(&stream);
    }
}

} // namespace

bool isGzip(std::string_view bytes) {
    return bytes.starts_with("\x1f\x8b");
}

std::string unpackGzip(std::string_view packed) {
    // The size that the file states wraps at 4 GiB and covers one member, so a first pass counts the bytes.
    uint64_t size = 0;
    inflateMembers(packed, [&](std::string_view piece) {
        size += piece.size();
        if (size > limits::fileBytes)
            refuse("Unpacked, it is past the limit of {} GiB for a file.", limits::fileBytes >> 30);
    });
    requireMemory(static_cast<double>(size), "Unpacked, it");
    std::string content;
    content.reserve(size);
    inflateMembers(packed, [&](std::string_view piece) { content += piece; });
    return content;
}

} // namespace jostle
