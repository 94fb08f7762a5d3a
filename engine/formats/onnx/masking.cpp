#include "formats/onnx/masking.h"

#include <algorithm>

// The two values are laid end to end, and each element is picked from one of them. A product with the mask
// would turn an infinity into NaN.
namespace jostle::onnxformat {
namespace {

/// The result's shape, and the same with the axes that the mask varies over made into one.
struct MaskedShape {
    MaskedShape(const Shape& mask, const Shape& values) : whole(broadcastShapes(mask, values)), flat(whole) {
        const auto spanned = mask.end() - std::ranges::find_if(mask, [](int64_t size) { return size != 1; });
        flat.resize(whole.size() - static_cast<size_t>(spanned));
        tail.assign(whole.end() - spanned, whole.end());
        flat.push_back(elementCount(tail));
        constexpr int64_t mostPlaces = 1 << 24;
        if (flat.back() > mostPlaces)
            refuse("Its mask spans more than {} values.", mostPlaces);
    }

    int64_t lastAxis() const { return std::ssize(flat) - 1; }

    Shape whole;
    Shape flat;
    Shape tail;
};

std::string flattened(Importer& in, const std::string& value, const MaskedShape& shape) {
    return in.emitReshape(repeatedTo(in, value, shape.whole), shape.flat);
}

/// Picks from the first half of `joined` where the mask is true. The second half may be one element.
std::string pickedByMask(Importer& in, const Constant& mask, const std::string& joined,
                         const MaskedShape& shape) {
    const Shape own(mask.shape.end() - std::ssize(shape.tail), mask.shape.end());
    const Constant spread = broadcastConstant({own, mask.values}, shape.tail);
    const int64_t count = shape.flat.back();
    const int64_t last = in.shapeOf(joined).back() - 1;
    Shape indices(spread.values.size());
    for (int64_t place = 0; int64_t& index : indices) {
        index = spread.values[static_cast<size_t>(place)] != 0 ? place : std::min(count + place, last);
        ++place;
    }
    return in.emitReshape(
        in.emit({"Gather", {joined}, {}, {{"axis", shape.lastAxis()}, {"indices", indices}}}), shape.whole);
}

std::string whereFixed(Importer& in, const SourceNode& node) {
    Constant mask = in.constant(node.input(0));
    for (const size_t side : {2, 1}) {
        if (in.varies(node.input(side)) || !in.shapeOf(node.input(side)).empty())
            continue;
        if (side == 1)
            for (double& value : mask.values)
                value = static_cast<double>(value == 0);
        return keptWhere(in, mask, in.operand(node.input(3 - side)), *in.real(node, side, "filling"));
    }
    const std::string first = in.operand(node.input(1));
    const std::string second = in.operand(node.input(2));
    const MaskedShape shape(mask.shape, broadcastShapes(in.shapeOf(first), in.shapeOf(second)));
    const std::string joined = in.emit({"Concat",
                                        {flattened(in, first, shape), flattened(in, second, shape)},
                                        {},
                                        {{"axis", shape.lastAxis()}}});
    return pickedByMask(in, mask, joined, shape);
}

} // namespace

std::string repeatedTo(Importer& in, std::string value, const Shape& target) {
    Shape shape = in.shapeOf(value);
    shape.insert(shape.begin(), target.size() - shape.size(), 1);
    value = in.emitReshape(value, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (target[axis] == shape[axis])
            continue;
        if (target[axis] < 0 || target[axis] > 1 << 20)
            refuse("It would make an axis of {}.", target[axis]);
        Shape indices(static_cast<size_t>(target[axis]));
        for (size_t i = 0; i < indices.size(); ++i)
            indices[i] = static_cast<int64_t>(i) % shape[axis];
        value =
            in.emit({"Gather", {value}, {}, {{"axis", static_cast<int64_t>(axis)}, {"indices", indices}}});
    }
    return value;
}

std::string keptWhere(Importer& in, const Constant& mask, const std::string& value, float filling) {
    const MaskedShape shape(mask.shape, in.shapeOf(value));
    if (std::ranges::count(mask.values, 0) == 0)
        return repeatedTo(in, value, shape.whole);
    Shape pads(2 * shape.flat.size(), 0);
    pads.back() = 1;
    const std::string joined =
        in.emit({"Pad", {flattened(in, value, shape)}, {}, {{"pads", pads}, {"value", filling}}});
    return pickedByMask(in, mask, joined, shape);
}

void addMasking(Translations& ops) {
    ops["Where"] = whereFixed;
}

} // namespace jostle::onnxformat
