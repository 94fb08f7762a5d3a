#include "data/images/gif.h"

#include <gif_lib.h>

#include <algorithm>
#include <memory>

namespace jostle {
namespace {

int takeGifBytes(GifFileType* file, GifByteType* out, int count) {
    auto& rest = *static_cast<std::string_view*>(file->UserData);
    const size_t taken = rest.copy(reinterpret_cast<char*>(out), static_cast<size_t>(count));
    rest.remove_prefix(taken);
    return static_cast<int>(taken);
}

/// Reads on to the first frame's pixels, and notes its transparent colour.
bool findFrame(GifFileType* file, GraphicsControlBlock& control) {
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    while (DGifGetRecordType(file, &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
        int code = 0;
        GifByteType* block = nullptr;
        if (DGifGetExtension(file, &code, &block) != GIF_OK)
            return false;
        if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
            DGifExtensionToGCB(block[0], block + 1, &control);
        while (block != nullptr)
            if (DGifGetExtensionNext(file, &block) != GIF_OK)
                return false;
    }
    return record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(file) == GIF_OK;
}

/// The numbers of a frame's rows, in the order in which they are stored.
std::vector<int> rowsOf(const GifImageDesc& frame) {
    using Passes = std::vector<std::pair<int, int>>;
    std::vector<int> rows;
    for (const auto& [first, step] :
         frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}})
        for (int row = first; row < frame.Height; row += step)
            rows.push_back(row);
    return rows;
}

} // namespace

std::optional<Image> decodeGif(std::string_view bytes) {
    // A code of 12 bits stands for at most 4,096 pixels; a small frame may also lie on a larger canvas.
    const auto mostPixels = std::clamp<int64_t>(2731 * std::ssize(bytes), 1 << 22, 1 << 27);
    int error = 0;
    const std::unique_ptr<GifFileType, void (*)(GifFileType*)> file(
        DGifOpen(&bytes, takeGifBytes, &error), [](GifFileType* open) { DGifCloseFile(open, nullptr); });
    GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
    if (!file || !findFrame(file.get(), control))
        return std::nullopt;
    const GifImageDesc& frame = file->Image;
    const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : file->SColorMap;
    Image image{.height = std::max(file->SHeight, frame.Top + frame.Height),
                .width = std::max(file->SWidth, frame.Left + frame.Width),
                .channels = 3,
                .eightBit = true};
    if (palette == nullptr || frame.Width < 1 || frame.Height < 1 || image.height * image.width > mostPixels)
        return std::nullopt;
    image.alpha.resize(static_cast<size_t>(image.height * image.width));
    image.pixels.resize(3 * image.alpha.size());
    std::vector<GifPixelType> line(static_cast<size_t>(frame.Width));
    for (const int row : rowsOf(frame)) {
        if (DGifGetLine(file.get(), line.data(), frame.Width) != GIF_OK)
            return std::nullopt;
        for (auto at = static_cast<size_t>((frame.Top + row) * image.width + frame.Left);
             const int index : line) {
            const GifColorType colour = index < palette->ColorCount ? palette->Colors[index] : GifColorType{};
            std::ranges::transform(std::initializer_list<int>{colour.Red, colour.Green, colour.Blue},
                                   &image.pixels[3 * at], fromLevel);
            image.alpha[at++] = index == control.TransparentColor ? 0 : 1;
        }
    }
    if (std::ranges::min(image.alpha) == 1)
        image.alpha.clear();
    return image;
}

} // namespace jostle
