#include "support/support.h"

#include "core/error.h"
#include "core/random.h"
#include "io/files.h"

#include <cmath>
#include <filesystem>

namespace jostle::testing {

std::string Scratch::path(const std::string& name) const {
    return folder_.path().toStdString() + (name.empty() ? "" : "/" + name);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    writeFile(path(name), bytes);
    return path(name);
}

std::string Scratch::write(const std::string& name, const Image& image) const {
    return write(name, encodePng(image));
}

std::string fixture(const std::string& name) {
    return JOSTLE_FIXTURES "/" + name;
}

QString refusalOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(not refused)";
}

Tensor randomTensor(const Shape& shape, uint64_t seed, float scale) {
    Tensor tensor = Tensor::filled(shape, 0);
    RandomKey(seed).fillSymmetric(tensor.values);
    for (float& value : tensor.values)
        value *= scale;
    return tensor;
}

Image randomImage(int64_t height, int64_t width, int64_t channels, uint64_t seed) {
    Image image{height, width, channels, randomTensor({height, width, channels}, seed).values, {}, true};
    for (float& pixel : image.pixels)
        pixel = fromLevel(toLevel(std::abs(pixel)));
    return image;
}

std::string greyTiff(std::map<uint16_t, uint32_t> tags, const std::string& pixels, bool bigEndian) {
    std::string tiff = bigEndian ? "MM" : "II";
    const auto append = [&](size_t number, size_t width) {
        for (size_t i = 0; i < width; ++i)
            tiff += static_cast<char>(number >> 8 * (bigEndian ? width - 1 - i : i));
    };
    append(42, 2);
    append(8 + pixels.size(), 4);
    tiff += pixels;
    tags.insert({{258, 8}, {259, 1}, {262, 1}, {273, 8}, {279, static_cast<uint32_t>(pixels.size())}});
    append(tags.size(), 2);
    for (const auto& [tag, value] : tags) {
        append(tag, 2);
        append(4, 2); // The type LONG.
        append(1, 4);
        append(value, 4);
    }
    append(0, 4);
    return tiff;
}

double relativeError(std::span<const float> actual, std::span<const float> expected) {
    if (actual.size() != expected.size())
        return INFINITY;
    double error = 0;
    double scale = 1e-30;
    for (size_t i = 0; i < actual.size(); ++i) {
        if (std::isnan(actual[i] - expected[i]))
            return INFINITY;
        error = std::max<double>(error, std::abs(actual[i] - expected[i]));
        scale = std::max<double>(scale, std::abs(expected[i]));
    }
    return error / scale;
}

} // namespace jostle::testing
