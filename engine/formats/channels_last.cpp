#include "formats/channels_last.h"

#include <algorithm>
#include <numeric>

namespace jostle::formats {
namespace {

/// The permutation that turns a channels-last value into a channels-first one.
Shape firstOrder(size_t rank) {
    Shape order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, order.end() - 1, order.end());
    return order;
}

int64_t axisWhenFirst(int64_t axis, size_t rank) {
    const Shape order = firstOrder(rank);
    return std::ranges::find(order, static_cast<int64_t>(resolveAxis(axis, rank))) - order.begin();
}

Attributes attributesOf(const TensorFlowWindow& window) {
    Attributes attributes{{"strides", window.strides}};
    if (!window.dilations.empty())
        attributes["dilations"] = window.dilations;
    if (window.same)
        attributes["auto_pad"] = "SAME_UPPER";
    else if (!window.pads.empty())
        attributes["pads"] = window.pads;
    return attributes;
}

} // namespace

std::string ChannelsLast::toFirst(const std::string& value) {
    if (const auto known = firsts_.find(value); known != firsts_.end())
        return known->second;
    const size_t rank = emit_.shape(value).size();
    return rank < 3 ? value : emit_.transpose(value, firstOrder(rank));
}

std::string ChannelsLast::toLast(const std::string& value) {
    Shape order(emit_.shape(value).size());
    if (order.size() < 3)
        return value;
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    std::string last = emit_.transpose(value, order);
    firsts_[last] = value;
    return last;
}

std::string ChannelsLast::map(const std::string& value,
                              const std::function<std::string(const std::string&)>& apply) {
    return firsts_.contains(value) ? toLast(apply(firsts_.at(value))) : apply(value);
}

std::string ChannelsLast::binary(const std::string& op, const std::string& first, const std::string& second) {
    const size_t rank = std::max(emit_.shape(first).size(), emit_.shape(second).size());
    const auto leads = [&](const std::string& value) {
        return firsts_.contains(value) && emit_.shape(value).size() == rank;
    };
    if (!leads(first) && !leads(second))
        return emit_.op(op, {first, second});
    const auto moved = [&](const std::string& value) {
        Shape shape = emit_.shape(value);
        if (shape.empty() || shape.size() == rank)
            return toFirst(value);
        // Keras lines a value of fewer axes up from the right too, but keeps its batch first.
        shape.insert(shape.begin() + (emit_.varies(value) ? 1 : 0), rank - shape.size(), 1);
        return toFirst(emit_.reshape(value, shape));
    };
    const std::string left = moved(first);
    return toLast(emit_.op(op, {left, moved(second)}));
}

std::string ChannelsLast::concat(const std::vector<std::string>& values, int64_t axis) {
    if (!firsts_.contains(values.at(0)))
        return emit_.op("Concat", values, {{"axis", axis}});
    std::vector<std::string> moved;
    moved.reserve(values.size());
    for (const std::string& value : values)
        moved.push_back(toFirst(value));
    return toLast(emit_.op("Concat", moved, {{"axis", axisWhenFirst(axis, emit_.shape(values[0]).size())}}));
}

std::string ChannelsLast::pad(const std::string& value, const Shape& pads, const std::string& mode,
                              double fill) {
    const size_t rank = emit_.shape(value).size();
    if (pads.size() != 2 * rank || rank < 2)
        refuse("Its padding doesn't fit {} axes.", rank);
    Shape moved;
    for (const size_t half : {size_t{0}, rank})
        for (const int64_t axis : firstOrder(rank))
            moved.push_back(pads[half + static_cast<size_t>(axis)]);
    return toLast(
        emit_.op("Pad", {toFirst(value), emit_.integers(moved), emit_.scalar(fill)}, {{"mode", mode}}));
}

std::string ChannelsLast::reduce(const std::string& op, const std::string& value, const Shape& axes,
                                 bool keep) {
    if (axes.empty())
        return value;
    Shape shape = emit_.shape(value);
    if (!firsts_.contains(value))
        return emit_.op(op, {value, emit_.integers(axes)}, {{"keepdims", int64_t{keep}}});
    Shape moved;
    for (const int64_t axis : axes) {
        moved.push_back(axisWhenFirst(axis, shape.size()));
        shape[resolveAxis(axis, shape.size())] = 0;
    }
    std::erase(shape, 0);
    const std::string kept = toLast(emit_.op(op, {toFirst(value), emit_.integers(moved)}));
    return keep ? kept : emit_.reshape(kept, shape);
}

std::string ChannelsLast::convolve(const std::string& value, const std::string& kernel, bool depthwise,
                                   const TensorFlowWindow& window) {
    const Shape shape = emit_.shape(kernel);
    const auto rank = std::ssize(shape);
    if (rank < 3 || rank != std::ssize(emit_.shape(value)))
        refuse("Its kernel of {} doesn't fit an input of {}.", describe(shape), describe(emit_.shape(value)));
    Shape order = depthwise ? Shape{rank - 2, rank - 1} : Shape{rank - 1, rank - 2};
    Shape grouped{shape.back() * shape[shape.size() - 2], 1};
    for (int64_t axis = 0; axis < rank - 2; ++axis) {
        order.push_back(axis);
        grouped.push_back(shape[static_cast<size_t>(axis)]);
    }
    const std::string moved = emit_.transpose(kernel, order);
    Attributes attributes = attributesOf(window);
    attributes["group"] = emit_.shape(value).back() / (depthwise ? 1 : shape[shape.size() - 2]);
    return toLast(
        emit_.op("Conv", {toFirst(value), depthwise ? emit_.reshape(moved, grouped) : moved}, attributes));
}

std::string ChannelsLast::pool(const std::string& op, const std::string& value, const Shape& size,
                               const TensorFlowWindow& window) {
    Attributes attributes = attributesOf(window);
    attributes["kernel_shape"] = size;
    return toLast(emit_.op(op, {toFirst(value)}, attributes));
}

std::string ChannelsLast::resize(const std::string& value, ImageSize size,
                                 const TensorFlowResizing& resizing) {
    static const std::map<std::string, std::string> modes = {
        {"nearest", "nearest"}, {"bilinear", "linear"}, {"bicubic", "cubic"}};
    if (!modes.contains(resizing.filter))
        refuse("The interpolation \"{}\" is not supported.", resizing.filter);
    if (emit_.shape(value).size() != 4 || (resizing.alignsCorners && resizing.halfPixelCentres))
        refuse("It needs a batch of images, and one rule for where their pixels lie.");
    std::string coordinates = "asymmetric";
    if (resizing.alignsCorners)
        coordinates = "align_corners";
    else if (resizing.halfPixelCentres)
        coordinates = "half_pixel";
    const bool antialias = resizing.antialias && resizing.filter != "nearest";
    const bool isNewerCubic = resizing.filter == "bicubic" && resizing.halfPixelCentres;
    return toLast(emit_.op("Resize", {toFirst(value), "", "", emit_.integers({size.height, size.width})},
                           {{"axes", Shape{2, 3}},
                            {"mode", modes.at(resizing.filter)},
                            {"coordinate_transformation_mode", coordinates},
                            {"nearest_mode", coordinates == "asymmetric" ? "floor" : "round_prefer_ceil"},
                            {"cubic_coeff_a", isNewerCubic ? -0.5F : -0.75F},
                            {"exclude_outside", int64_t{isNewerCubic || antialias}},
                            {"antialias", int64_t{antialias}}}));
}

std::string ChannelsLast::batchNorm(const std::string& value, const std::vector<std::string>& parameters,
                                    float epsilon, float momentum) {
    std::vector inputs{toFirst(value)};
    inputs.insert(inputs.end(), parameters.begin(), parameters.end());
    return toLast(emit_.op("BatchNormalization", inputs, {{"epsilon", epsilon}, {"momentum", momentum}}));
}

Shape fixedChannelsLast(Shape shape, ImageSize size, ModelFile& model) {
    if (!shape.empty() && shape[0] < 0)
        shape[0] = 1;
    if (shape.size() == 4) {
        const size_t height = shape[3] < 0 && (shape[1] == 1 || shape[1] == 3) ? 2 : 1;
        model.freeSize = shape[height] < 0 || shape[height + 1] < 0;
        if (shape[height] < 0)
            shape[height] = size.height;
        if (shape[height + 1] < 0)
            shape[height + 1] = size.width;
    }
    if (std::ranges::any_of(shape, [](int64_t extent) { return extent <= 0; }))
        refuse("Its input leaves more than the batch, height and width open. Save it with a fixed shape.");
    return shape;
}

} // namespace jostle::formats
