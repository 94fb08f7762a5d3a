#include "formats/pytorch/operators.h"

#include <algorithm>

// Operators on fixed values, such as the positions that masks and tables of indices are made from. They are
// worked out when the file is read, and refused on a value that depends on the input.
namespace jostle::pytorch {
namespace {

Values emitFilled(Call& call) {
    const Shape shape = call.op.ends_with("_like") ? call.shape() : call.integers("size");
    call.ignore("self");
    // An empty tensor is written to before it is read, so any number serves.
    std::string value = call.emit.scalar(call.op.find("ones") == std::string::npos ? 0 : 1);
    for (const char* name : {"fill_value", "s"})
        if (call.has(name))
            value = call.floats(name);
    return {call.emit.expand(call.withType(value), shape)};
}

Values emitArange(Call& call) {
    formats::Emitter& emit = call.emit;
    return {call.withType(emit.op("Range", {emit.scalar(call.real("start", 0)), call.tensor("end"),
                                            emit.scalar(call.real("step", 1))}))};
}

Values emitMeshGrid(Call& call) {
    Values grids = call.tensors("tensors");
    const bool swaps = call.arguments.text("indexing", "ij") == "xy" && grids.size() > 1;
    if (swaps)
        std::swap(grids[0], grids[1]);
    Shape shape(grids.size());
    std::ranges::transform(grids, shape.begin(),
                           [&](const std::string& line) { return elementCount(call.emit.shape(line)); });
    for (size_t axis = 0; axis < grids.size(); ++axis) {
        Shape along(shape.size(), 1);
        along[axis] = shape[axis];
        grids[axis] = call.emit.expand(call.emit.reshape(grids[axis], along), shape);
    }
    if (swaps)
        std::swap(grids[0], grids[1]);
    return grids;
}

Values emitTriangle(Call& call) {
    const Shape shape = call.shape();
    if (shape.size() < 2)
        refuse("It needs a matrix.");
    formats::Emitter& emit = call.emit;

    const std::string diagonal =
        emit.reshape(emit.range(call.integer("diagonal", 0), shape[shape.size() - 2]), {-1, 1});
    const std::string isCleared =
        emit.op(call.op == "triu" ? "Less" : "Greater", {emit.range(0, shape.back()), diagonal});
    return {emit.op("Where", {isCleared, emit.scalar(0), call.floats("self")})};
}

Values emitRunningSum(Call& call) {
    formats::Constant sums = call.emit.fixed(call.withType(call.floats("self")));

    const auto axis = static_cast<size_t>(call.axis("dim", 0));
    const auto stride = static_cast<size_t>(rowMajorStrides(sums.shape)[axis]);
    for (size_t place = 0; place < sums.values.size(); ++place)
        if (place / stride % static_cast<size_t>(sums.shape[axis]) > 0)
            sums.values[place] += sums.values[place - stride];
    return {call.emit.constant(sums)};
}

Values emitComparison(Call& call) {
    static const std::map<std::string, std::string> ops = {{"lt", "Less"},    {"ge", "Less"},
                                                           {"gt", "Greater"}, {"le", "Greater"},
                                                           {"eq", "Equal"},   {"ne", "Equal"}};
    const std::string result = call.emit.op(ops.at(call.op), {call.self(), call.tensor("other")});
    const bool isNegated = call.op.ends_with('e');
    return {isNegated ? call.emit.op("Not", {result}) : result};
}

Values emitLogic(Call& call) {
    const auto mask = [&](const std::string& name) {
        if (!call.emit.isIntegral(call.tensor(name)))
            refuse("It is supported only on booleans.");
        return call.tensor(name);
    };
    if (call.op.ends_with("not"))
        return {call.emit.op("Not", {mask("self")})};
    const bool needsBoth = call.op.find("and") != std::string::npos;
    return {call.emit.op(needsBoth ? "Min" : "Max", {mask("self"), mask("other")})};
}

Values emitFixedFunction(Call& call) {
    static const std::map<std::string, std::string> ops = {
        {"sin", "Sin"}, {"cos", "Cos"}, {"sign", "Sign"}, {"floor", "Floor"}, {"ceil", "Ceil"}};
    return {call.emit.op(ops.at(call.op), {call.self()})};
}

Values emitWholeDivision(Call& call) {
    const Values operands{call.self(), call.tensor("other")};
    if (call.op == "remainder")
        return {call.emit.op("Mod", operands)};
    return {call.emit.op("Floor", {call.emit.op("Div", operands)})};
}

} // namespace

void addFixedOperators(Operators& table) {
    for (const std::string kind : {"zeros", "ones", "full", "empty"})
        addOperator(table, fmt::format("{0} new_{0} {0}_like", kind), {emitFilled});
    addOperator(table, "scalar_tensor", {emitFilled});
    addOperator(table, "arange", {emitArange});
    addOperator(table, "meshgrid", {emitMeshGrid});
    addOperator(table, "triu tril", {emitTriangle});
    addOperator(table, "cumsum", {emitRunningSum});
    addOperator(table, "lt le gt ge eq ne", {emitComparison});
    addOperator(table, "logical_not logical_and logical_or bitwise_not bitwise_and bitwise_or __and__ __or__",
                {emitLogic});
    addOperator(table, "sin cos sign floor ceil", {emitFixedFunction});
    addOperator(table, "floor_divide remainder", {emitWholeDivision});
}

} // namespace jostle::pytorch
