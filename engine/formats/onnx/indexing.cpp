#include "formats/onnx/indexing.h"

#include "core/error.h"

#include <algorithm>
#include <numeric>

namespace jostle::onnxformat {
namespace {

Shape allAxes(size_t rank) {
    Shape axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Shape resolved(Shape axes, size_t rank) {
    for (int64_t& axis : axes)
        axis = static_cast<int64_t>(resolveAxis(axis, rank));
    return axes;
}

Shape withoutAxes(const Shape& shape, const Shape& axes) {
    Shape kept;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (std::ranges::count(axes, static_cast<int64_t>(axis)) == 0)
            kept.push_back(shape[axis]);
    return kept;
}

Shape required(const std::optional<Shape>& values, std::string_view name) {
    if (!values)
        refuse("It has no {}.", name);
    return *values;
}

Shape reshapeTarget(const SourceNode& node, const Shape& input, Shape shape) {
    for (size_t axis = 0; axis < std::min(shape.size(), input.size()); ++axis)
        if (shape[axis] == 0 && node.integer("allowzero") == 0)
            shape[axis] = input[axis];
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = elementCount(input) / std::max<int64_t>(elementCount(shape), 1);
    }
    return shape;
}

} // namespace

Shape reshapedShape(Importer& importer, const SourceNode& node) {
    const Shape input = importer.shapeOf(node.input(0));
    Shape shape = input;
    if (node.op == "Reshape") {
        shape = reshapeTarget(node, input, required(importer.integers(node, 1, "shape"), "shape"));
    } else if (node.op == "Flatten") {
        const int64_t axis = node.integer("axis", 1);
        const auto middle =
            input.begin() +
            (axis == std::ssize(input) ? axis : static_cast<int64_t>(resolveAxis(axis, input.size())));
        shape = {elementCount({input.begin(), middle}), elementCount({middle, input.end()})};
    } else if (node.op == "Unsqueeze") {
        Shape axes = required(importer.integers(node, 1, "axes"), "axes");
        axes = resolved(axes, input.size() + axes.size());
        std::ranges::sort(axes);
        for (const int64_t axis : axes)
            shape.insert(shape.begin() + std::min(axis, std::ssize(shape)), 1);
    } else if (const auto axes = importer.integers(node, 1, "axes")) {
        shape = withoutAxes(input, resolved(*axes, input.size()));
    } else {
        std::erase(shape, 1);
    }
    if (elementCount(shape) != elementCount(input))
        refuse("{} can't take the shape {}.", describe(input), describe(shape));
    return shape;
}

std::vector<Range> sliceRanges(Importer& importer, const SourceNode& node) {
    const Shape shape = importer.shapeOf(node.input(0));
    const Shape starts = required(importer.integers(node, 1, "starts"), "starts");
    const Shape ends = required(importer.integers(node, 2, "ends"), "ends");
    const Shape axes = importer.integers(node, 3, "axes").value_or(allAxes(starts.size()));
    const Shape steps = importer.integers(node, 4, "steps").value_or(Shape(starts.size(), 1));
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
        refuse("Its starts, ends, axes and steps differ in length.");

    std::vector<Range> ranges;
    for (size_t i = 0; i < starts.size(); ++i) {
        const size_t axis = resolveAxis(axes[i], shape.size());
        const int64_t size = shape[axis];
        const int64_t step = steps[i];
        if (step == 0 || std::ranges::count(ranges, axis, &Range::axis) > 0)
            refuse("It has a step of 0, or names an axis twice.");
        const auto position = [&](int64_t index, int64_t least) {
            return std::min(std::max(index < 0 ? index + size : index, least), step > 0 ? size : size - 1);
        };
        const int64_t start = position(starts[i], 0);
        const int64_t span = step > 0 ? position(ends[i], 0) - start : start - position(ends[i], -1);
        ranges.push_back({axis, start, span > 0 ? (span - 1) / std::abs(step) + 1 : 0, step});
    }
    return ranges;
}

std::vector<Range> splitRanges(Importer& importer, const SourceNode& node) {
    const Shape shape = importer.shapeOf(node.input(0));
    const size_t axis = resolveAxis(node.integer("axis"), shape.size());
    const int64_t parts = std::ssize(node.outputs);
    Shape even(node.outputs.size(), (shape[axis] + parts - 1) / parts);
    even.back() = shape[axis] - (parts - 1) * even.front();

    std::vector<Range> ranges;
    int64_t start = 0;
    for (const int64_t extent : importer.integers(node, 1, "split").value_or(even)) {
        if (extent < 0 || extent > shape[axis] - start)
            break;
        ranges.push_back({axis, start, extent});
        start += extent;
    }
    if (ranges.size() != node.outputs.size() || start != shape[axis])
        refuse("Its parts don't add up to {}.", shape[axis]);
    return ranges;
}

Picks gatherPicks(Importer& importer, const SourceNode& node) {
    const Constant& indices = importer.constant(node.input(1));
    Shape shape = importer.shapeOf(node.input(0));
    Picks picks{resolveAxis(node.integer("axis"), shape.size()), indices.integers(), {}};
    const int64_t size = shape[picks.axis];
    for (int64_t& index : picks.indices) {
        if (index < -size || index >= size)
            refuse("The index {} is outside an axis of {}.", index, size);
        index += index < 0 ? size : 0;
    }
    shape.insert(shape.erase(shape.begin() + static_cast<ptrdiff_t>(picks.axis)), indices.shape.begin(),
                 indices.shape.end());
    picks.shape = shape;
    return picks;
}

Shape transposeOrder(const SourceNode& node, size_t rank) {
    const Shape axes = allAxes(rank);
    Shape order = resolved(node.integers("perm", {axes.rbegin(), axes.rend()}), rank);
    if (!std::ranges::is_permutation(order, axes))
        refuse("Its order of axes is not a permutation.");
    return order;
}

Shape reducedAxes(Importer& importer, const SourceNode& node) {
    const size_t rank = importer.shapeOf(node.input(0)).size();
    const Shape axes = importer.integers(node, 1, "axes").value_or(Shape());
    return axes.empty() && node.integer("noop_with_empty_axes") == 0 ? allAxes(rank) : resolved(axes, rank);
}

Shape reducedShape(const SourceNode& node, const Shape& input, const Shape& axes) {
    if (node.integer("keepdims", 1) == 0)
        return withoutAxes(input, axes);
    Shape shape = input;
    for (const int64_t axis : axes)
        shape[static_cast<size_t>(axis)] = 1;
    return shape;
}

} // namespace jostle::onnxformat
