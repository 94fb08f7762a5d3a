#include "formats/tensorflow/operations.h"

#include <algorithm>

// Ops that only rearrange values.
namespace jostle::tensorflow {
namespace {

Outputs padding(Operation& op) {
    const Shape pairs = op.integers(1);
    Shape pads(pairs.size());
    for (size_t index = 0; index < pairs.size(); ++index)
        pads[index % 2 * (pairs.size() / 2) + index / 2] = pairs[index];
    return {op.last.pad(op.input(), pads, op.node.op() == "MirrorPad" ? "reflect" : "constant",
                        op.inputs.size() > 2 ? op.emit.fixed(op.input(2)).values.at(0) : 0)};
}

Outputs stridedSlice(Operation& op) {
    const Shape begins = op.integers(1);
    const Shape ends = op.integers(2);
    const Shape steps = op.integers(3);
    const auto has = [&](const char* mask, size_t entry) {
        return entry < 63 && (attribute(op.node, mask).i() >> entry & 1) != 0;
    };
    const Shape input = op.emit.shape(op.input());
    size_t named = 0;
    for (size_t entry = 0; entry < begins.size(); ++entry)
        named += has("new_axis_mask", entry) || has("ellipsis_mask", entry) ? 0 : 1;
    std::string value = op.input();
    Shape shape;
    size_t axis = 0;
    for (size_t entry = 0; entry < begins.size(); ++entry) {
        if (has("ellipsis_mask", entry)) {
            for (size_t left = input.size() - std::min(named, input.size()); left > 0; --left)
                shape.push_back(input.at(axis++));
        } else if (has("new_axis_mask", entry)) {
            shape.push_back(1);
        } else if (has("shrink_axis_mask", entry)) {
            const int64_t at = begins[entry] < 0 ? begins[entry] + input.at(axis) : begins[entry];
            value = op.emit.slice(value, static_cast<int64_t>(axis++), at, at + 1);
        } else {
            const int64_t far = steps.at(entry) > 0 ? INT32_MAX : -INT32_MAX;
            value = op.emit.slice(value, static_cast<int64_t>(axis),
                                  has("begin_mask", entry) ? -far : begins[entry],
                                  has("end_mask", entry) ? far : ends.at(entry), steps[entry]);
            shape.push_back(op.emit.shape(value).at(axis++));
        }
    }
    while (axis < input.size())
        shape.push_back(input[axis++]);
    return {op.emit.op("Reshape", {value, op.emit.integers(shape)}, {{"allowzero", int64_t{1}}})};
}

Outputs plainSlice(Operation& op) {
    std::string value = op.input();
    const Shape sizes = op.integers(2);
    for (int64_t axis = 0; const int64_t begin : op.integers(1)) {
        const int64_t size = sizes.at(static_cast<size_t>(axis));
        value = op.emit.slice(value, axis++, begin, size < 0 ? INT32_MAX : begin + size);
    }
    return {value};
}

Outputs splitting(Operation& op) {
    const bool unpacks = op.node.op() == "Unpack";
    const std::string& value = op.input(op.node.op() == "Split" ? 1 : 0);
    const Shape shape = op.emit.shape(value);
    const size_t axisInput = op.node.op() == "Split" ? 0 : 2;
    const int64_t statedAxis = unpacks ? attribute(op.node, "axis").i() : op.integers(axisInput).at(0);
    const size_t axis = resolveAxis(statedAxis, shape.size());
    const int64_t count = unpacks ? shape[axis] : attribute(op.node, "num_split").i();
    if (count < 1 || count > std::min<int64_t>(shape[axis], 4096))
        refuse("It can't make {} parts.", count);
    Shape sizes =
        op.node.op() == "SplitV" ? op.integers(1) : Shape(static_cast<size_t>(count), shape[axis] / count);
    int64_t rest = shape[axis];
    for (const int64_t size : sizes)
        rest -= std::clamp<int64_t>(size, 0, INT32_MAX);
    std::ranges::replace(sizes, -1, rest);
    Outputs parts;
    int64_t start = 0;
    for (const int64_t size : sizes) {
        // An empty part is not computed.
        parts.push_back(size == 0 ? ""
                                  : op.emit.slice(value, static_cast<int64_t>(axis), start, start + size));
        if (unpacks)
            parts.back() =
                op.emit.op("Squeeze", {parts.back(), op.emit.integers({static_cast<int64_t>(axis)})});
        start += std::clamp<int64_t>(size, 0, INT32_MAX);
    }
    return parts;
}

Outputs joining(Operation& op) {
    Outputs parts = op.inputs;
    int64_t axis = attribute(op.node, "axis").i();
    if (op.node.op() == "Pack") {
        for (std::string& part : parts)
            part = op.emit.op("Unsqueeze", {part, op.emit.integers({axis})});
    } else {
        const size_t place = op.node.op() == "Concat" ? 0 : parts.size() - 1;
        axis = op.integers(place).at(0);
        parts.erase(parts.begin() + static_cast<ptrdiff_t>(place));
    }
    return {op.last.concat(parts, axis)};
}

/// A dilated convolution may be spelled as a plain one between SpaceToBatchND and BatchToSpaceND. The first
/// deals the positions out to the batch in blocks, and the second collects them again.
Outputs movingBlocks(Operation& op) {
    const bool deals = op.node.op() == "SpaceToBatchND";
    const Shape blocks = op.integers(1);
    const Shape margins = op.integers(2);
    const size_t count = blocks.size();
    const int64_t positions = elementCount(blocks);
    if (op.emit.shape(op.input()).size() != count + 2 || margins.size() != 2 * count || positions == 0)
        refuse("It needs a block size and two margins for each axis between the batch and the channels.");
    Shape pads(2 * (count + 2), 0);
    for (size_t index = 0; index < margins.size(); ++index)
        pads[index % 2 * (count + 2) + index / 2 + 1] = deals ? margins[index] : -margins[index];
    std::string value = deals ? op.last.pad(op.input(), pads) : op.input();

    // `apart` has each axis split into its blocks and the places within one. `order` moves those places to
    // the front.
    const Shape input = op.emit.shape(value);
    const int64_t batch = deals ? input[0] : input[0] / positions;
    Shape apart{batch};
    Shape output{deals ? batch * positions : batch};
    Shape order(2 * count + 2, static_cast<int64_t>(2 * count + 1));
    for (size_t axis = 0; axis < count; ++axis) {
        const int64_t rows = deals ? input[axis + 1] / blocks[axis] : input[axis + 1];
        apart.insert(apart.end(), {rows, blocks[axis]});
        output.push_back(deals ? rows : rows * blocks[axis]);
        order[axis] = static_cast<int64_t>(2 * axis + 2);
        order[count + 1 + axis] = static_cast<int64_t>(2 * axis + 1);
    }
    order[count] = 0;
    // A batch of one may stand anywhere, and in front it lets the model run on several samples at once.
    if (batch == 1)
        std::rotate(order.begin(), order.begin() + std::ssize(blocks),
                    order.begin() + std::ssize(blocks) + 1);
    apart.push_back(input.back());
    output.push_back(input.back());
    if (deals)
        return {op.emit.reshape(op.emit.transpose(op.emit.reshape(value, apart), order), output)};

    Shape dealt;
    Shape back(order.size());
    for (const int64_t axis : order) {
        back[static_cast<size_t>(axis)] = std::ssize(dealt);
        dealt.push_back(apart[static_cast<size_t>(axis)]);
    }
    value = op.emit.reshape(op.emit.transpose(op.emit.reshape(value, dealt), back), output);
    return {op.last.pad(value, pads)};
}

Outputs reversing(Operation& op) {
    std::string value = op.input();
    for (const int64_t axis : op.integers(1))
        value = op.emit.slice(value, axis, -1, INT32_MIN, -1);
    return {value};
}

} // namespace

void addLayoutOperations(Translations& table) {
    addOperations(table, {"Pad", "PadV2", "MirrorPad"}, padding);
    addOperations(table, {"StridedSlice"}, stridedSlice);
    addOperations(table, {"Slice"}, plainSlice);
    addOperations(table, {"Split", "SplitV", "Unpack"}, splitting);
    addOperations(table, {"Concat", "ConcatV2", "Pack"}, joining);
    addOperations(table, {"ReverseV2"}, reversing);
    addOperations(table, {"SpaceToBatchND", "BatchToSpaceND"}, movingBlocks);
    addOperations(table, {"Transpose"},
                  [](Operation& op) { return Outputs{op.emit.transpose(op.input(), op.integers(1))}; });
    addOperations(table, {"ExpandDims"},
                  [](Operation& op) { return Outputs{op.emit.op("Unsqueeze", op.inputs)}; });
    addOperations(table, {"Squeeze"}, [](Operation& op) {
        const auto& axes = attribute(op.node, "squeeze_dims").list().i();
        return Outputs{op.emit.op(
            "Squeeze", {op.input(), axes.empty() ? "" : op.emit.integers({axes.begin(), axes.end()})})};
    });
    addOperations(table, {"Gather", "GatherV2"}, [](Operation& op) {
        return Outputs{op.emit.op("Gather", {op.input(), op.input(1)},
                                  {{"axis", op.inputs.size() > 2 ? op.integers(2).at(0) : 0}})};
    });
}

} // namespace jostle::tensorflow
