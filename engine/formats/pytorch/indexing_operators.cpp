#include "formats/pytorch/operators.h"

#include <algorithm>
#include <numeric>

// Operators that pick or replace elements at fixed places.
namespace jostle::pytorch {
namespace {

std::string gathered(Call& call, const std::string& value, int64_t axis, const std::string& places) {
    return call.emit.op("Gather", {value, places}, {{"axis", axis}});
}

Values emitIndexSelect(Call& call) {
    return {gathered(call, call.self(), call.axis("dim", 0), call.emit.reshape(call.tensor("index"), {-1}))};
}

Values emitEmbedding(Call& call) {
    // These concern only the gradient of the table.
    call.ignore("padding_idx");
    call.ignore("sparse");
    return {gathered(call, call.tensor("weight"), 0, call.tensor("indices"))};
}

/// Combines a tensor of indices for each of several axes into one, which indexes those axes when flattened.
formats::Constant flatIndices(formats::Emitter& emit, const Values& indices, const Shape& extents) {
    Shape common;
    for (const std::string& each : indices) {
        if (emit.isIntegral(each))
            refuse("Indexing with a mask is not supported.");
        common = broadcastShapes(common, emit.shape(each));
    }
    formats::Constant flat{.shape = common, .integral = true};
    for (size_t axis = 0; axis < indices.size(); ++axis) {
        const Shape places = emit.fixed(emit.expand(indices[axis], common)).integers();
        const int64_t extent = extents[axis];
        flat.values.resize(places.size());
        for (size_t i = 0; i < places.size(); ++i) {
            if (places[i] < -extent || places[i] >= extent)
                refuse("The index {} is outside an axis of {}.", places[i], extent);
            flat.values[i] = flat.values[i] * static_cast<double>(extent) +
                             static_cast<double>((places[i] + extent) % extent);
        }
    }
    return flat;
}

Values emitIndex(Call& call) {
    const Shape shape = call.shape();
    const Json& stated = call.arguments.at("indices");
    Values indices;
    Shape indexedAxes;
    Shape indexedExtents;
    Shape order;
    Shape flatShape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const bool isIndexed = axis < stated.size() && !stated[axis].is_null();
        if (isIndexed) {
            indices.push_back(stated[axis].at("tensor"));
            indexedAxes.push_back(static_cast<int64_t>(axis));
            indexedExtents.push_back(shape[axis]);
        } else {
            order.push_back(static_cast<int64_t>(axis));
            flatShape.push_back(shape[axis]);
        }
    }
    if (indices.empty() || stated.size() > shape.size())
        refuse("Its indices don't fit its input.");
    // As in NumPy, the result's new axes take the place of neighbouring axes, and otherwise come first.
    const bool areNeighbours = indexedAxes.back() - indexedAxes.front() + 1 == std::ssize(indexedAxes);
    const int64_t place = areNeighbours ? indexedAxes.front() : 0;
    order.insert(order.begin() + place, indexedAxes.begin(), indexedAxes.end());
    flatShape.insert(flatShape.begin() + place, elementCount(indexedExtents));
    formats::Emitter& emit = call.emit;
    const std::string moved = areNeighbours ? call.self() : emit.transpose(call.self(), order);
    const std::string places = emit.constant(flatIndices(emit, indices, indexedExtents));
    return {gathered(call, emit.reshape(moved, flatShape), place, places)};
}

Values emitFlip(Call& call) {
    std::string value = call.self();
    for (const int64_t axis : call.integers("dims"))
        value = call.emit.slice(value, axis, -1, INT32_MIN, -1);
    return {value};
}

std::string rolled(formats::Emitter& emit, const std::string& value, int64_t axis, int64_t shift) {
    const Shape shape = emit.shape(value);
    const int64_t extent = std::max<int64_t>(shape[resolveAxis(axis, shape.size())], 1);
    const int64_t cut = (extent - shift % extent) % extent;
    if (cut == 0)
        return value;
    return emit.op("Concat", {emit.slice(value, axis, cut, extent), emit.slice(value, axis, 0, cut)},
                   {{"axis", axis}});
}

Values emitRoll(Call& call) {
    formats::Emitter& emit = call.emit;
    const Shape axes = call.integers("dims");
    const Shape shifts = call.integers("shifts");
    if (shifts.size() != std::max<size_t>(axes.size(), 1))
        refuse("It needs a shift for each axis.");
    if (axes.empty())
        return {emit.reshape(rolled(emit, emit.reshape(call.self(), {-1}), 0, shifts[0]), call.shape())};
    std::string value = call.self();
    for (size_t index = 0; index < axes.size(); ++index)
        value = rolled(emit, value, axes[index], shifts[index]);
    return {value};
}

Values emitWhere(Call& call) {
    return {call.emit.op("Where", {call.tensor("condition"), call.floats("self"), call.floats("other")})};
}

Values emitMaskedFill(Call& call) {
    return {call.emit.op("Where", {call.tensor("mask"), call.floats("value"), call.floats("self")})};
}

Values emitOverwrite(Call& call) {
    if (call.op == "zero")
        return {call.emit.expand(call.emit.scalar(0), call.shape())};
    return {call.emit.expand(call.floats(call.op == "fill" ? "value" : "src"), call.shape())};
}

/// Lays the new part behind the whole, and then picks each element from one of them.
Values emitScatter(Call& call) {
    const std::string part = call.floats("src");
    const int64_t axis = call.axis("dim", 0);
    const int64_t extent = call.shape()[static_cast<size_t>(axis)];
    constexpr int64_t longestAxis = 1 << 20;
    if (extent > longestAxis)
        refuse("It can't write to an axis of more than {}.", longestAxis);
    formats::Emitter& emit = call.emit;
    Shape places(static_cast<size_t>(extent));
    std::iota(places.begin(), places.end(), 0);
    const std::string all = emit.integers(places);
    const Shape replaced =
        emit.fixed(call.op == "select_scatter"
                       ? gathered(call, all, 0, emit.integers({call.integer("index", 0)}))
                       : emit.slice(all, 0, call.integer("start", 0), call.integer("end", INT32_MAX),
                                    call.integer("step", 1)))
            .integers();
    if (replaced.empty())
        return {call.self()};
    for (int64_t next = extent; const int64_t place : replaced)
        places[static_cast<size_t>(place)] = next++;
    Shape partShape = call.shape();
    partShape[static_cast<size_t>(axis)] = std::ssize(replaced);
    const std::string both =
        emit.op("Concat", {call.floats("self"), emit.reshape(part, partShape)}, {{"axis", axis}});
    return {gathered(call, both, axis, emit.integers(places))};
}

} // namespace

void addIndexingOperators(Operators& table) {
    addOperator(table, "index", {emitIndex});
    addOperator(table, "index_select", {emitIndexSelect});
    addOperator(table, "embedding", {emitEmbedding});
    addOperator(table, "flip", {emitFlip});
    addOperator(table, "roll", {emitRoll});
    addOperator(table, "where", {emitWhere});
    addOperator(table, "masked_fill", {emitMaskedFill});
    addOperator(table, "copy fill zero", {emitOverwrite});
    addOperator(table, "slice_scatter select_scatter", {emitScatter});
}

} // namespace jostle::pytorch
