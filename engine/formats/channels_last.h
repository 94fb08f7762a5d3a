#pragma once

#include "formats/emitter.h"

#include <functional>

namespace jostle::formats {

/// A window as TensorFlow describes it, over the axes between the batch and the channels.
struct TensorFlowWindow {
    Shape strides;
    Shape dilations;
    bool same = false;
    Shape pads; ///< It has all the starts and then all the ends, or is empty.
};

/// A way of resizing images, as TensorFlow describes it.
struct TensorFlowResizing {
    std::string filter; ///< It is "nearest", "bilinear" or "bicubic". Any other is refused.
    bool halfPixelCentres = true;
    bool alignsCorners = false;
    bool antialias = false;
};

/// TensorFlow's layers, on values whose channels come last. The graph's ops want them first, so each result
/// is remembered in both orders. Transposes between layers then fall away, and the layers can be merged.
class ChannelsLast {
public:
    explicit ChannelsLast(Emitter& emitter) : emit_(emitter) {}

    /// These move a value's channels to axis 1 and to the last axis.
    std::string toFirst(const std::string& value);
    std::string toLast(const std::string& value);

    /// Applies an elementwise function to the value, in the order of axes that needs no transpose.
    std::string map(const std::string& value, const std::function<std::string(const std::string&)>& apply);
    std::string binary(const std::string& op, const std::string& first, const std::string& second);
    std::string concat(const std::vector<std::string>& values, int64_t axis);
    /// `pads` are the starts, then the ends, of every axis.
    std::string pad(const std::string& value, const Shape& pads, const std::string& mode = "constant",
                    double fill = 0);
    std::string reduce(const std::string& op, const std::string& value, const Shape& axes, bool keep);

    /// The kernel is window × inputs of a group × outputs, or for a depthwise one window × inputs ×
    /// multiplier.
    std::string convolve(const std::string& value, const std::string& kernel, bool depthwise,
                         const TensorFlowWindow& window);
    std::string pool(const std::string& op, const std::string& value, const Shape& size,
                     const TensorFlowWindow& window);
    std::string resize(const std::string& value, ImageSize size, const TensorFlowResizing& resizing);

    /// `parameters` are the scale, the offset, the mean and the variance.
    std::string batchNorm(const std::string& value, const std::vector<std::string>& parameters, float epsilon,
                          float momentum);

private:
    Emitter& emit_;
    std::map<std::string, std::string> firsts_;
};

/// Fixes an input's shape. A free batch becomes 1. A free height and width become `size`, and set the model's
/// `freeSize`.
Shape fixedChannelsLast(Shape shape, ImageSize size, ModelFile& model);

} // namespace jostle::formats
