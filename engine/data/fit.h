#pragma once

#include "core/tensor.h"
#include "data/image.h"

namespace jostle {

/// A model's input, seen as an image. A row of features is an image one pixel high.
struct InputSpec {
    Shape shape; ///< The model's own, without the batch.
    int64_t height = 1;
    int64_t width = 1;
    int64_t channels = 1;
    bool channelsFirst = false;
    bool isImage = false;

    size_t count() const { return static_cast<size_t>(height * width * channels); }
    bool operator==(const InputSpec&) const = default;
};

enum class Resize { Stretch, Crop };

struct Fit {
    Resize resize = Resize::Stretch;
    double cropFraction = 1; ///< The share of the largest centred crop that is kept, along each side.

    bool operator==(const Fit&) const = default;
};

/// Gives an image the input's channels and size. The resize is a triangle filter, widened to the scale
/// when shrinking, as in Pillow's bilinear. An 8-bit image stays 8-bit, and one of the right size is kept.
Image fitImage(Image image, const InputSpec& input, const Fit& fit);

/// From and to the order in which the model takes its values.
Image fromModelLayout(const std::vector<float>& values, const InputSpec& input);
Tensor toModelLayout(const Image& image, const InputSpec& input);

} // namespace jostle
