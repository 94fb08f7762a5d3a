#include "ops/window.h"

#include "core/error.h"

#include <algorithm>

namespace jostle {
namespace {

void requireSizes(std::string_view name, const Shape& values, size_t count, int64_t least) {
    constexpr int64_t most = 1 << 20;
    if (values.size() != count ||
        std::ranges::any_of(values, [&](int64_t value) { return value < least || value > most; }))
        refuse("Its {} must be {} numbers from {} to {}.", name, count, least, most);
}

} // namespace

PlacedWindow placeWindow(const Node& node, const Shape& input, const Shape& kernel) {
    if (input.size() < 3 || input.size() > 5)
        refuse("It needs a batch, channels and one to three more axes.");
    const size_t axes = input.size() - 2;
    const Shape pads = node.integers("pads", Shape(2 * axes, 0));
    steps::Window window{kernel, node.integers("strides", Shape(axes, 1)),
                         node.integers("dilations", Shape(axes, 1))};
    requireSizes("window", kernel, axes, 1);
    requireSizes("strides", window.strides, axes, 1);
    requireSizes("dilations", window.dilations, axes, 1);
    requireSizes("pads", pads, 2 * axes, 0);
    const std::string mode = node.text("auto_pad", "NOTSET");
    const bool same = mode == "SAME_UPPER" || mode == "SAME_LOWER";
    if (!same && mode != "NOTSET" && mode != "VALID" && !mode.empty())
        refuse("The padding mode \"{}\" is unknown.", mode);

    PlacedWindow placed{.outputShape = input};
    for (size_t axis = 0; axis < axes; ++axis) {
        const int64_t size = input[axis + 2];
        const int64_t stride = window.strides[axis];
        int64_t before = mode == "VALID" ? 0 : pads[axis];
        int64_t after = mode == "VALID" ? 0 : pads[axes + axis];
        if (same) {
            const int64_t total =
                std::max<int64_t>(0, (size - 1) / stride * stride + window.reach(axis) - size);
            before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
            after = total - before;
        }
        const int64_t slack = before + size + after - window.reach(axis);
        const bool roundUp = node.integer("ceil_mode") != 0 && !same && mode != "VALID";
        if (slack + (roundUp ? stride - 1 : 0) < 0)
            refuse("Its window is larger than its input.");
        int64_t extent = (slack + (roundUp ? stride - 1 : 0)) / stride + 1;
        // A window that would start in the end padding doesn't count.
        if (roundUp && (extent - 1) * stride >= before + size)
            --extent;
        placed.overhang.push_back(std::max<int64_t>(0, (extent - 1) * stride - slack));
        window.padBegin.push_back(before);
        window.padEnd.push_back(
            std::min(after + placed.overhang.back(), after - slack + extent * stride - 1));
        placed.outputShape[axis + 2] = extent;
    }
    placed.window = window;
    return placed;
}

} // namespace jostle
