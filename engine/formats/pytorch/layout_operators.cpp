#include "formats/pytorch/operators.h"

#include <algorithm>

#include <numeric>

// Operators that only rearrange values.
namespace jostle::pytorch {
namespace {

Values emitSame(Call& call) {
    return {call.self()};
}

Values emitCast(Call& call) {
    call.ignore("copy");
    return {call.withType(call.self())};
}

Values emitView(Call& call) {
    if (call.has("other"))
        return {call.emit.reshape(call.self(), call.emit.shape(call.tensor("other")))};
    return {call.emit.reshape(call.self(), call.integers(call.op == "reshape" ? "shape" : "size"))};
}

/// Gives "self" these extents in place of its axes from `first` to `last`.
Values withAxesReplaced(Call& call, int64_t first, int64_t last, const Shape& extents) {
    if (first > last)
        refuse("Its first axis lies after its last.");
    Shape shape = call.shape();
    shape.insert(shape.erase(shape.begin() + first, shape.begin() + last + 1), extents.begin(),
                 extents.end());
    return {call.emit.reshape(call.self(), shape)};
}

Values emitFlatten(Call& call) {
    return withAxesReplaced(call, call.axis("start_dim", 0), call.axis("end_dim", -1), {-1});
}

Values emitUnflatten(Call& call) {
    const int64_t axis = call.axis("dim", 0);
    return withAxesReplaced(call, axis, axis, call.integers("sizes"));
}

Values emitSqueeze(Call& call) {
    const Shape before = call.shape();
    Shape axes = call.integers("dim");
    for (int64_t& axis : axes)
        axis = static_cast<int64_t>(resolveAxis(axis, before.size()));
    Shape after;
    for (size_t axis = 0; axis < before.size(); ++axis)
        if (before[axis] != 1 ||
            (call.has("dim") && std::ranges::count(axes, static_cast<int64_t>(axis)) == 0))
            after.push_back(before[axis]);
    return {call.emit.reshape(call.self(), after)};
}

std::string unsqueezed(Call& call, const std::string& value) {
    return call.emit.op("Unsqueeze", {value, call.emit.integers({call.integer("dim", 0)})});
}

Values emitUnsqueeze(Call& call) {
    return {unsqueezed(call, call.self())};
}

Values emitPermute(Call& call) {
    Shape order = call.integers("dims");
    for (int64_t& axis : order)
        axis = static_cast<int64_t>(resolveAxis(axis, order.size()));
    return {call.emit.transpose(call.self(), order)};
}

Values emitTranspose(Call& call) {
    Shape order(call.shape().size());
    std::iota(order.begin(), order.end(), 0);
    const bool namesAxes = call.op == "swapaxes";
    std::swap(order[static_cast<size_t>(call.axis(namesAxes ? "axis0" : "dim0", 0))],
              order[static_cast<size_t>(call.axis(namesAxes ? "axis1" : "dim1", -1))]);
    return {call.emit.transpose(call.self(), order)};
}

Values emitExpand(Call& call) {
    Shape shape = call.op == "expand_as" ? call.emit.shape(call.tensor("other")) : call.integers("size");
    std::ranges::replace(shape, -1, 1);
    return {call.emit.expand(call.self(), shape)};
}

Values emitRepeat(Call& call) {
    const Shape repeats = call.integers("repeats");
    Shape shape = call.shape();
    shape.insert(shape.begin(), std::max(repeats.size(), shape.size()) - shape.size(), 1);
    return {call.emit.op("Tile", {call.emit.reshape(call.self(), shape), call.emit.integers(repeats)})};
}

Values emitJoin(Call& call) {
    Values parts = call.tensors("tensors");
    if (call.op == "stack")
        for (std::string& part : parts)
            part = unsqueezed(call, part);
    return {call.emit.op("Concat", parts, {{"axis", call.integer("dim", 0)}})};
}

Values emitSlice(Call& call) {
    return {call.emit.slice(call.self(), call.axis("dim", 0), call.integer("start", 0),
                            call.integer("end", INT32_MAX), call.integer("step", 1))};
}

std::string selected(Call& call, int64_t index) {
    const std::string place = call.emit.constant({.values = {static_cast<double>(index)}, .integral = true});
    return call.emit.op("Gather", {call.self(), place}, {{"axis", call.axis("dim", 0)}});
}

int64_t extentOfDim(Call& call) {
    return call.shape()[static_cast<size_t>(call.axis("dim", 0))];
}

Values emitSelect(Call& call) {
    return {selected(call, call.integer("index", 0))};
}

Values emitUnbind(Call& call) {
    Values parts;
    for (int64_t index = 0; index < extentOfDim(call); ++index)
        parts.push_back(selected(call, index));
    return parts;
}

Values emitSplit(Call& call) {
    const int64_t extent = extentOfDim(call);
    Shape sizes = call.integers(call.op == "split" ? "split_size" : "split_sizes");
    if (call.op == "chunk")
        sizes = {(extent - 1) / std::max<int64_t>(call.integer("chunks", 1), 1) + 1};
    Values parts;
    // The last size is repeated until the axis is used up.
    for (int64_t start = 0; start < extent;) {
        const int64_t size = sizes.at(std::min(parts.size(), sizes.size() - 1));
        if (size < 1)
            refuse("It makes an empty part.");
        parts.push_back(call.emit.slice(call.self(), call.axis("dim", 0), start, start + size));
        start += size;
    }
    return parts;
}

Values emitPad(Call& call) {
    static const std::map<std::string, std::string> modes = {
        {"constant", "constant"}, {"reflect", "reflect"}, {"replicate", "edge"}, {"circular", "wrap"}};
    const size_t rank = call.shape().size();
    // PyTorch lists a pair for each axis, from the last axis backwards.
    const Shape given = call.integers("pad");
    if (given.size() > 2 * rank)
        refuse("It pads more axes than its input has.");
    Shape pads(2 * rank);
    for (size_t index = 0; index < given.size(); ++index)
        pads[index % 2 * rank + rank - 1 - index / 2] = given[index];
    return {call.emit.op("Pad", {call.self(), call.emit.integers(pads), call.optionalTensor("value")},
                         {{"mode", modes.at(call.arguments.text("mode", "constant"))}})};
}

} // namespace

void addLayoutOperators(Operators& table) {
    const auto addView = [&](std::string_view names, Values (*emit)(Call&)) {
        addOperator(table, names, {.emit = emit, .isView = true});
    };
    addView("alias contiguous detach", emitSame);
    addView("to type_as", emitCast);

    addView("view _unsafe_view reshape view_as reshape_as", emitView);
    addView("flatten", emitFlatten);
    addView("unflatten", emitUnflatten);
    addView("squeeze", emitSqueeze);
    addView("unsqueeze", emitUnsqueeze);
    addView("permute", emitPermute);
    addView("transpose t swapaxes", emitTranspose);
    addView("expand expand_as", emitExpand);
    addView("slice", emitSlice);
    addView("select", emitSelect);
    addView("unbind", emitUnbind);
    addView("chunk split split_with_sizes", emitSplit);
    addOperator(table, "clone lift_fresh_copy", {emitSame});
    addOperator(table, "_to_copy", {emitCast});

    addOperator(table, "repeat", {emitRepeat});
    addOperator(table, "cat concat stack", {emitJoin});
    addOperator(table, "pad constant_pad_nd", {emitPad});
}

} // namespace jostle::pytorch
