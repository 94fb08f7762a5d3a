#pragma once

#include "core/tensor.h"
#include "data/images/image.h"

#include <span>

namespace jostle {

/// A model's input, seen as an image. A row of features is an image one pixel high.
struct InputSpec {
    Shape shape; ///< The model's own input shape, without the batch.
    int64_t height = 1;
    int64_t width = 1;
    int64_t channels = 1;
    bool channelsFirst = false;
    bool isImage = false;

    size_t count() const { return static_cast<size_t>(height * width * channels); }
    bool operator==(const InputSpec&) const = default;
};

enum class Resize { Stretch, Crop };

enum class Interpolation { Bilinear, Bicubic };

/// Libraries resize to a whole number of pixels, and then crop at a whole pixel. Where the margin is odd,
/// torchvision rounds its half to an even number, and Transformers rounds it down.
enum class CropOffset { Exact, RoundedToEven, RoundedDown };

struct Fit {
    Resize resize = Resize::Stretch;
    double cropFraction = 1; ///< The share of the largest centred crop that is kept, along each side.

    Interpolation interpolation = Interpolation::Bilinear;
    bool squashes = false; ///< A crop keeps its share of each side, whatever the image's proportions.

    CropOffset offset = CropOffset::Exact;

    bool operator==(const Fit&) const = default;
};

/// The linear map that gives images of one size the input's channels and size. The filter is widened to the
/// scale when shrinking, as in Pillow. An image that has the right size is not resized.
class Resampler {
public:
    /// Only the size and channels of `source` matter.
    Resampler(const Image& source, const InputSpec& input, const Fit& fit);

    std::vector<float> apply(std::span<const float> pixels) const;
    /// Resizes one plane, such as the alpha.
    std::vector<float> applyToPlane(std::span<const float> plane) const { return resize(plane, 1); }
    /// The transpose, which takes a gradient back to the source's pixels.
    void pullBack(std::span<const float> gradient, std::span<float> sourceGradient) const;

private:
    /// The source samples that make one output sample.
    struct Taps {
        size_t first;
        std::vector<float> weights;
    };

    static std::vector<Taps> tapsFor(int64_t size, double start, double span, int64_t count,
                                     Interpolation interpolation);
    std::vector<float> resize(std::span<const float> plane, size_t channels) const;

    size_t sourceWidth_;
    size_t sourceChannels_;
    size_t channels_;
    std::vector<Taps> rows_; ///< It is empty if the source has the right size already.
    std::vector<Taps> columns_;
};

/// Gives an image the input's size and channels with a `Resampler`. An 8-bit image stays 8-bit.
Image fitImage(Image image, const InputSpec& input, const Fit& fit);

/// These convert from and to the order in which the model takes its values.
Image fromModelLayout(const std::vector<float>& values, const InputSpec& input);
Tensor toModelLayout(const Image& image, const InputSpec& input);

} // namespace jostle
