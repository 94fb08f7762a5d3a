#include "data/images/heif.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"

#include <libheif/heif.h>

#include <algorithm>
#include <array>
#include <memory>

namespace jostle {
namespace {

/// The library gives red, green, blue and alpha side by side, each in one byte or in two with the low one
/// first.
Image fromInterleaved(const heif_image* decoded, bool hasAlpha) {
    const int bits = heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved);
    Image image{.height = heif_image_get_height(decoded, heif_channel_interleaved),
                .width = heif_image_get_width(decoded, heif_channel_interleaved),
                .channels = 3,
                .eightBit = bits == 8};
    int stride = 0;
    const uint8_t* rows = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
    const int stored = hasAlpha ? 4 : 3;
    const auto white = static_cast<float>((1 << bits) - 1);
    image.pixels.reserve(static_cast<size_t>(image.height * image.width * image.channels));
    for (int64_t row = 0; row < image.height; ++row) {
        const uint8_t* bytes = rows + row * stride;
        for (int64_t at = 0; at < image.width * stored; ++at) {
            const int level = image.eightBit ? bytes[at] : bytes[2 * at] + 256 * bytes[2 * at + 1];
            std::vector<float>& plane = at % stored < 3 ? image.pixels : image.alpha;
            plane.push_back(std::min(static_cast<float>(level) / white, 1.0F));
        }
    }
    return image;
}

} // namespace

bool isHeif(std::string_view file) {
    constexpr std::array brands{"ftypheic", "ftypheix", "ftypmif1", "ftypavif",
                                "ftypavis", "ftypmsf1", "ftyphevc"};
    return file.size() >= 12 && std::ranges::count(brands, file.substr(4, 8)) > 0;
}

Image decodeHeif(std::string_view file, const std::string& name) {
    const auto check = [&](const heif_error& error) {
        if (error.code != heif_error_Ok)
            refuse("Can't read {} as a HEIC or AVIF image. {}", name, error.message);
    };
    [[maybe_unused]] static const heif_error started = heif_init(nullptr);
    const std::unique_ptr<heif_context, void (*)(heif_context*)> context(heif_context_alloc(),
                                                                         heif_context_free);
    check(heif_context_read_from_memory_without_copy(context.get(), file.data(), file.size(), nullptr));
    heif_image_handle* handle = nullptr;
    check(heif_context_get_primary_image_handle(context.get(), &handle));
    const std::unique_ptr<heif_image_handle, void (*)(const heif_image_handle*)> ownHandle(
        handle, heif_image_handle_release);

    const int64_t pixels =
        int64_t{heif_image_handle_get_width(handle)} * heif_image_handle_get_height(handle);
    if (pixels > limits::imagePixels)
        refuse("Can't read {}: its pixels are past the limit of {} million.", name,
               limits::imagePixels / 1'000'000);
    constexpr double bytesPerPixel = 32; // Four channels, as planes, side by side, and as floats.
    requireMemory(static_cast<double>(pixels) * bytesPerPixel, name);

    const bool hasAlpha = heif_image_handle_has_alpha_channel(handle) != 0;
    heif_chroma chroma = hasAlpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    if (heif_image_handle_get_luma_bits_per_pixel(handle) > 8)
        chroma = hasAlpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
    heif_image* decoded = nullptr;
    check(heif_decode_image(handle, &decoded, heif_colorspace_RGB, chroma, nullptr));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> ownImage(decoded, heif_image_release);
    return fromInterleaved(decoded, hasAlpha);
}

} // namespace jostle
