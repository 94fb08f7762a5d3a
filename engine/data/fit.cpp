#include "data/fit.h"

#include "core/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

/// The source samples that make one output sample.
struct Taps {
    int64_t first;
    std::vector<float> weights;
};

/// Maps the middle `span` of `size` samples onto `count`.
std::vector<Taps> triangleTaps(int64_t size, double span, int64_t count) {
    const double scale = span / static_cast<double>(count);
    const double reach = std::max(scale, 1.0);
    // At scale 1, start on a whole sample, so that a plain crop doesn't blur.
    const double margin = (static_cast<double>(size) - span) / 2;
    const double start = scale == 1 ? std::floor(margin) : margin;
    std::vector<Taps> all;
    for (int64_t i = 0; i < count; ++i) {
        const double centre = start + (static_cast<double>(i) + 0.5) * scale;
        Taps taps{std::max<int64_t>(0, std::llround(centre - reach)), {}};
        for (int64_t source = taps.first; source < std::min<int64_t>(size, std::llround(centre + reach));
             ++source)
            taps.weights.push_back(static_cast<float>(
                std::max(0.0, 1 - std::abs(static_cast<double>(source) + 0.5 - centre) / reach)));
        const float total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0F);
        for (float& weight : taps.weights)
            weight /= total;
        all.push_back(std::move(taps));
    }
    return all;
}

std::vector<float> resample(const std::vector<float>& plane, int64_t width, int64_t channels,
                            const std::vector<Taps>& rows, const std::vector<Taps>& columns) {
    const auto rowLength = static_cast<size_t>(width * channels);
    std::vector<float> blended(rowLength);
    std::vector<float> result;
    result.reserve(rows.size() * columns.size() * channels);
    for (const Taps& row : rows) {
        std::ranges::fill(blended, 0.0F);
        for (size_t tap = 0; tap < row.weights.size(); ++tap)
            kernels::addScaled(blended, row.weights[tap], {&plane[(row.first + tap) * rowLength], rowLength},
                               blended);
        for (const Taps& column : columns) {
            for (int64_t channel = 0; channel < channels; ++channel) {
                float sum = 0;
                for (size_t tap = 0; tap < column.weights.size(); ++tap)
                    sum += column.weights[tap] * blended[(column.first + tap) * channels + channel];
                result.push_back(std::min(sum, 1.0F));
            }
        }
    }
    return result;
}

void resize(Image& image, const InputSpec& input, const Fit& fit) {
    auto spanDown = static_cast<double>(image.height);
    auto spanAcross = static_cast<double>(image.width);
    if (fit.resize == Resize::Crop) {
        const double scale = fit.cropFraction * std::min(spanDown / static_cast<double>(input.height),
                                                         spanAcross / static_cast<double>(input.width));
        spanDown = scale * static_cast<double>(input.height);
        spanAcross = scale * static_cast<double>(input.width);
    }
    const auto rows = triangleTaps(image.height, spanDown, input.height);
    const auto columns = triangleTaps(image.width, spanAcross, input.width);
    image.pixels = resample(image.pixels, image.width, image.channels, rows, columns);
    if (!image.alpha.empty())
        image.alpha = resample(image.alpha, image.width, 1, rows, columns);
    image.height = input.height;
    image.width = input.width;
}

void convertChannels(Image& image, int64_t channels) {
    std::vector<float> converted;
    converted.reserve(static_cast<size_t>(image.height * image.width * channels));
    for (auto pixel = image.pixels.begin(); pixel != image.pixels.end(); pixel += image.channels) {
        if (channels == 1) // ITU-R 601 luma, as Pillow, OpenCV and TensorFlow take it.
            converted.push_back(std::min(0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2], 1.0F));
        else
            converted.insert(converted.end(), 3, *pixel);
    }
    image.pixels = std::move(converted);
    image.channels = channels;
}

/// Where the model has the value that the image has at `index`.
size_t modelIndex(size_t index, const InputSpec& input) {
    const auto channels = static_cast<size_t>(input.channels);
    return input.channelsFirst ? index % channels * (input.count() / channels) + index / channels : index;
}

} // namespace

Image fitImage(Image image, const InputSpec& input, const Fit& fit) {
    const bool resized = image.height != input.height || image.width != input.width;
    const bool converted = image.channels != input.channels;
    if (resized)
        resize(image, input, fit);
    if (converted)
        convertChannels(image, input.channels);
    if (image.eightBit && (resized || converted))
        for (auto* plane : {&image.pixels, &image.alpha})
            for (float& value : *plane)
                value = fromLevel(toLevel(value));
    return image;
}

Image fromModelLayout(const std::vector<float>& values, const InputSpec& input) {
    Image image{input.height, input.width, input.channels, std::vector<float>(input.count())};
    for (size_t i = 0; i < image.pixels.size(); ++i)
        image.pixels[i] = values[modelIndex(i, input)];
    return image;
}

Tensor toModelLayout(const Image& image, const InputSpec& input) {
    Tensor tensor = Tensor::filled(input.shape, 0);
    for (size_t i = 0; i < image.pixels.size(); ++i)
        tensor.values[modelIndex(i, input)] = image.pixels[i];
    return tensor;
}

} // namespace jostle
