#pragma once

#include "formats/emitter.h"

#include <functional>

namespace jostle::formats {

/// A window as TensorFlow describes it, over the axes between the batch and the channels.
struct TensorFlowWindow {
    Shape strides;
    Shape dilations;
    bool same = false;
    Shape pads; ///< All the starts, then all the ends; may be empty.
};

/// TensorFlow's layers, on values whose channels come last. The graph's ops want them first, so each result
/// is remembered in both orders. Transposes between layers then fall away, and the layers can be merged.
class ChannelsLast {
public:
    explicit ChannelsLast(Emitter& emitter) : emit_(emitter) {}

    /// Between the two orders.
    std::string toFirst(const std::string& value);
    std::string toLast(const std::string& value);

    /// `apply` works on each element alone.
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
    /// `parameters` are the scale, the offset, the mean and the variance.
    std::string batchNorm(const std::string& value, const std::vector<std::string>& parameters, float epsilon,
                          float momentum);

private:
    Emitter& emit_;
    std::map<std::string, std::string> firsts_;
};

/// An input's shape with a free batch as 1, and a free height and width as `size`, which it notes in `model`.
Shape fixedChannelsLast(Shape shape, ImageSize size, ModelFile& model);

} // namespace jostle::formats
