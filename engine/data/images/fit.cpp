#include "data/images/fit.h"

#include "core/error.h"
#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

// These weights of red, green and blue in grey are ITU-R 601's, which Pillow, OpenCV and TensorFlow use.
constexpr float luma[] = {0.299F, 0.587F, 0.114F};

/// Where the model has the value that the image has at `index`.
size_t modelIndex(size_t index, const InputSpec& input) {
    const auto channels = static_cast<size_t>(input.channels);
    return input.channelsFirst ? index % channels * (input.count() / channels) + index / channels : index;
}

double filterAt(double distance, Interpolation interpolation) {
    if (interpolation == Interpolation::Bilinear)
        return std::max(0.0, 1 - distance);
    // This is Keys's cubic with a = −0.5.
    if (distance < 1)
        return (1.5 * distance - 2.5) * distance * distance + 1;
    return distance < 2 ? ((-0.5 * distance + 2.5) * distance - 4) * distance + 2 : 0;
}

/// The part of one side of the source that the model gets.
struct Window {
    double start;
    double span;
};

/// `resized` is the length that the whole side would have at the model's scale, of which `count` is kept.
Window windowOf(int64_t size, double resized, int64_t count, CropOffset offset) {
    const auto whole = static_cast<double>(size);
    const auto kept = static_cast<double>(count);
    if (offset == CropOffset::Exact) {
        const double span = whole * (kept / resized);
        // At scale 1, start on a whole sample, so that a plain crop doesn't blur.
        if (std::abs(span - kept) < 1e-9)
            return {std::floor((whole - kept) / 2), kept};
        return {(whole - span) / 2, span};
    }
    resized = std::floor(resized + 1e-6);
    const double margin = (resized - kept) / 2;
    const double first = offset == CropOffset::RoundedToEven ? std::nearbyint(margin) : std::floor(margin);
    return {first * whole / resized, kept * whole / resized};
}

} // namespace

/// Maps `span` of the `size` samples, from `start` on, onto `count`.
std::vector<Resampler::Taps> Resampler::tapsFor(int64_t size, double start, double span, int64_t count,
                                                Interpolation interpolation) {
    const double scale = span / static_cast<double>(count);
    const double widening = std::max(scale, 1.0);
    const double reach = interpolation == Interpolation::Bicubic ? 2 * widening : widening;

    std::vector<Taps> all;
    for (int64_t i = 0; i < count; ++i) {
        const double centre = start + (static_cast<double>(i) + 0.5) * scale;
        const int64_t first = std::max<int64_t>(0, std::llround(centre - reach));
        Taps taps{static_cast<size_t>(first), {}};
        for (int64_t source = first; source < std::min<int64_t>(size, std::llround(centre + reach)); ++source)
            taps.weights.push_back(static_cast<float>(
                filterAt(std::abs(static_cast<double>(source) + 0.5 - centre) / widening, interpolation)));
        const float total = std::accumulate(taps.weights.begin(), taps.weights.end(), 0.0F);
        for (float& weight : taps.weights)
            weight /= total;
        all.push_back(std::move(taps));
    }
    return all;
}

Resampler::Resampler(const Image& source, const InputSpec& input, const Fit& fit)
    : sourceWidth_(static_cast<size_t>(source.width)), sourceChannels_(static_cast<size_t>(source.channels)),
      channels_(static_cast<size_t>(input.channels)) {
    const auto isGreyOrColour = [](size_t channels) { return channels == 1 || channels == 3; };
    if (channels_ != sourceChannels_ && !(isGreyOrColour(channels_) && isGreyOrColour(sourceChannels_)))
        refuse("The model takes {} channels, and the image has {}. Give it an array, as .npy or .npz.",
               channels_, sourceChannels_);
    if (source.height == input.height && source.width == input.width)
        return;
    const double fraction = fit.resize == Resize::Crop ? fit.cropFraction : 1;
    double height = static_cast<double>(input.height) / fraction;
    double width = static_cast<double>(input.width) / fraction;
    if (fit.offset != CropOffset::Exact) {
        height = std::floor(height + 1e-6);
        width = std::floor(width + 1e-6);
    }
    if (fit.resize == Resize::Crop && !fit.squashes) {
        const double proportions = static_cast<double>(source.width) / static_cast<double>(source.height);
        if (height * proportions >= width)
            width = height * proportions;
        else
            height = width / proportions;
    }
    const Window down = windowOf(source.height, height, input.height, fit.offset);
    const Window across = windowOf(source.width, width, input.width, fit.offset);
    rows_ = tapsFor(source.height, down.start, down.span, input.height, fit.interpolation);
    columns_ = tapsFor(source.width, across.start, across.span, input.width, fit.interpolation);
}

std::vector<float> Resampler::resize(std::span<const float> plane, size_t channels) const {
    if (rows_.empty())
        return {plane.begin(), plane.end()};
    const size_t rowLength = sourceWidth_ * channels;
    std::vector<float> blended(rowLength);
    std::vector<float> result;
    result.reserve(rows_.size() * columns_.size() * channels);
    for (const Taps& row : rows_) {
        std::ranges::fill(blended, 0.0F);
        for (size_t tap = 0; tap < row.weights.size(); ++tap)
            kernels::addScaled(blended, row.weights[tap], plane.subspan((row.first + tap) * rowLength),
                               blended);
        for (const Taps& column : columns_) {
            for (size_t channel = 0; channel < channels; ++channel) {
                float sum = 0;
                for (size_t tap = 0; tap < column.weights.size(); ++tap)
                    sum += column.weights[tap] * blended[(column.first + tap) * channels + channel];
                result.push_back(std::clamp(sum, 0.0F, 1.0F));
            }
        }
    }
    return result;
}

std::vector<float> Resampler::apply(std::span<const float> pixels) const {
    std::vector<float> resized = resize(pixels, sourceChannels_);
    if (channels_ == sourceChannels_)
        return resized;
    std::vector<float> converted;
    converted.reserve(resized.size() / sourceChannels_ * channels_);
    for (size_t at = 0; at < resized.size(); at += sourceChannels_) {
        if (const float* pixel = &resized[at]; channels_ == 1)
            converted.push_back(std::min(luma[0] * pixel[0] + luma[1] * pixel[1] + luma[2] * pixel[2], 1.0F));
        else
            converted.insert(converted.end(), 3, *pixel);
    }
    return converted;
}

void Resampler::pullBack(std::span<const float> gradient, std::span<float> sourceGradient) const {
    std::vector<float> converted;
    for (size_t at = 0; at < gradient.size() && channels_ != sourceChannels_; at += channels_) {
        if (const float* pixel = &gradient[at]; channels_ == 1)
            converted.insert(converted.end(), {luma[0] * *pixel, luma[1] * *pixel, luma[2] * *pixel});
        else
            converted.push_back(pixel[0] + pixel[1] + pixel[2]);
    }
    if (!converted.empty())
        gradient = converted;
    if (rows_.empty()) {
        std::ranges::copy(gradient, sourceGradient.begin());
        return;
    }
    std::ranges::fill(sourceGradient, 0.0F);
    std::vector<float> spread(sourceWidth_ * sourceChannels_);
    auto next = gradient.begin();
    for (const Taps& row : rows_) {
        std::ranges::fill(spread, 0.0F);
        for (const Taps& column : columns_)
            for (size_t channel = 0; channel < sourceChannels_; ++channel, ++next)
                for (size_t tap = 0; tap < column.weights.size(); ++tap)
                    spread[(column.first + tap) * sourceChannels_ + channel] += column.weights[tap] * *next;
        for (size_t tap = 0; tap < row.weights.size(); ++tap) {
            const std::span<float> target =
                sourceGradient.subspan((row.first + tap) * spread.size(), spread.size());
            kernels::addScaled(target, row.weights[tap], spread, target);
        }
    }
}

Image fitImage(Image image, const InputSpec& input, const Fit& fit) {
    if (image.height == input.height && image.width == input.width && image.channels == input.channels)
        return image;
    const Resampler resampler(image, input, fit);
    image = {input.height,
             input.width,
             input.channels,
             resampler.apply(image.pixels),
             image.alpha.empty() ? std::vector<float>() : resampler.applyToPlane(image.alpha),
             image.eightBit};
    if (image.eightBit)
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
