#include "formats/tensorflow/operations.h"

#include <algorithm>
#include <span>

// Arithmetic on tensors and on shapes, reductions and casts.
namespace jostle::tensorflow {
namespace {

const std::map<std::string, std::string>& sameAsOnnx() {
    static const std::map<std::string, std::string> ops = {{"Add", "Add"},
                                                           {"AddV2", "Add"},
                                                           {"AddN", "Add"},
                                                           {"Sub", "Sub"},
                                                           {"Mul", "Mul"},
                                                           {"RealDiv", "Div"},
                                                           {"Div", "Div"},
                                                           {"Maximum", "Max"},
                                                           {"Minimum", "Min"},
                                                           {"Pow", "Pow"},
                                                           {"Prelu", "PRelu"},
                                                           {"FloorMod", "Mod"},
                                                           {"Equal", "Equal"},
                                                           {"Less", "Less"},
                                                           {"Greater", "Greater"},
                                                           {"Abs", "Abs"},
                                                           {"Neg", "Neg"},
                                                           {"Exp", "Exp"},
                                                           {"Log", "Log"},
                                                           {"Sqrt", "Sqrt"},
                                                           {"Erf", "Erf"},
                                                           {"Reciprocal", "Reciprocal"},
                                                           {"Floor", "Floor"},
                                                           {"Ceil", "Ceil"},
                                                           {"LogicalNot", "Not"},
                                                           {"Softmax", "Softmax"},
                                                           {"LogSoftmax", "LogSoftmax"},
                                                           {"Shape", "Shape"},
                                                           {"Size", "Size"},
                                                           {"Reshape", "Reshape"},
                                                           {"Range", "Range"},
                                                           {"Tile", "Tile"},
                                                           {"BroadcastTo", "Expand"},
                                                           {"Mean", "ReduceMean"},
                                                           {"Sum", "ReduceSum"},
                                                           {"Max", "ReduceMax"},
                                                           {"Min", "ReduceMin"},
                                                           {"Prod", "ReduceProd"}};
    return ops;
}

bool computesInWholeNumbers(const Operation& op) {
    const int type = attribute(op.node, "T").type();
    return type != DT_INVALID && !isReal(type);
}

Outputs floorDivision(Operation& op) {
    std::string dividend = op.input();
    // A quotient of whole numbers is rounded towards zero, so the remainder is taken off first.
    if (computesInWholeNumbers(op))
        dividend = op.emit.op("Sub", {dividend, op.emit.op("Mod", op.inputs)});
    return {op.emit.op("Floor", {op.emit.op("Div", {dividend, op.input(1)})})};
}

Outputs arithmetic(Operation& op) {
    const auto varies = [&](const std::string& input) { return op.emit.varies(input); };
    if (computesInWholeNumbers(op) && std::ranges::any_of(op.inputs, varies))
        refuse("It computes in whole numbers, which is not supported. Cast its input to floats first.");
    std::string value = op.input();
    for (const std::string& other : std::span(op.inputs).subspan(1)) {
        // TensorFlow lines shapes up from the right, whatever they are.
        const bool lower = op.emit.varies(value) && op.emit.varies(other) &&
                           op.emit.shape(value).size() != op.emit.shape(other).size();
        const std::string& type = sameAsOnnx().at(op.node.op());
        value =
            lower || type == "Pow" ? op.emit.op(type, {value, other}) : op.last.binary(type, value, other);
    }
    return {value};
}

Outputs unary(Operation& op) {
    return {op.last.map(op.input(), [&](const std::string& input) {
        if (op.node.op() == "Rsqrt")
            return op.emit.op("Reciprocal", {op.emit.op("Sqrt", {input})});
        if (op.node.op() == "Erfc")
            return op.emit.op("Sub", {op.emit.scalar(1), op.emit.op("Erf", {input})});
        return op.node.op() == "Square" ? op.emit.op("Mul", {input, input})
                                        : op.emit.op(sameAsOnnx().at(op.node.op()), {input});
    })};
}

Outputs casting(Operation& op) {
    const int type = attribute(op.node, "DstT").type();
    constexpr int64_t onnxFloat = 1;
    constexpr int64_t onnxInteger = 7;
    constexpr int64_t onnxBool = 9;
    if (isReal(type) && (op.emit.varies(op.input()) || isReal(attribute(op.node, "SrcT").type())))
        return {op.input()};
    int64_t target = onnxInteger;
    if (isReal(type))
        target = onnxFloat;
    else if (type == DT_BOOL)
        target = onnxBool;
    return {op.emit.op("Cast", {op.input()}, {{"to", target}})};
}

} // namespace

void addArithmeticOperations(Translations& table) {
    addOperations(table,
                  {"Identity", "IdentityN", "StopGradient", "Snapshot", "ReadVariableOp", "CheckNumerics",
                   "EnsureShape", "PreventGradient"},
                  [](Operation& op) { return op.inputs; });
    addOperations(table,
                  {"Add", "AddV2", "AddN", "Sub", "Mul", "RealDiv", "Div", "Maximum", "Minimum", "Pow",
                   "Prelu", "FloorMod", "Equal", "Less", "Greater"},
                  arithmetic);
    addOperations(table,
                  {"Abs", "Neg", "Exp", "Log", "Sqrt", "Rsqrt", "Square", "Erf", "Erfc", "Reciprocal",
                   "Floor", "Ceil", "LogicalNot"},
                  unary);
    addOperations(
        table, {"Softmax", "LogSoftmax", "Shape", "Size", "Reshape", "Range", "Tile", "BroadcastTo"},
        [](Operation& op) { return Outputs{op.emit.op(sameAsOnnx().at(op.node.op()), op.inputs)}; });
    addOperations(table, {"Mean", "Sum", "Max", "Min", "Prod"}, [](Operation& op) {
        if (op.emit.varies(op.input()) && op.emit.shape(op.input()).size() > 1 &&
            std::ranges::count(op.integers(1), 0) > 0)
            refuse("It mixes the samples of a batch, as batch norm does in training. Save the graph for "
                   "inference.");
        return Outputs{op.last.reduce(sameAsOnnx().at(op.node.op()), op.input(), op.integers(1),
                                      attribute(op.node, "keep_dims").b())};
    });
    addOperations(table, {"SquaredDifference"}, [](Operation& op) {
        const std::string gap = op.last.binary("Sub", op.input(), op.input(1));
        return Outputs{op.last.binary("Mul", gap, gap)};
    });
    addOperations(table, {"ClipByValue"},
                  [](Operation& op) { return Outputs{op.emit.op("Clip", op.inputs)}; });
    addOperations(table, {"FloorDiv"}, floorDivision);
    addOperations(table, {"Cast"}, casting);
    addOperations(table, {"GreaterEqual", "LessEqual"}, [](Operation& op) {
        return Outputs{
            op.emit.op("Not", {op.emit.op(op.node.op() == "LessEqual" ? "Greater" : "Less", op.inputs)})};
    });
    addOperations(table, {"Einsum"}, [](Operation& op) {
        return Outputs{op.emit.op("Einsum", op.inputs, {{"equation", attribute(op.node, "equation").s()}})};
    });
    addOperations(table, {"ZerosLike", "OnesLike"}, [](Operation& op) {
        const std::string fill = op.emit.scalar(op.node.op() == "OnesLike" ? 1 : 0);
        return Outputs{op.emit.op("ConstantOfShape", {op.emit.op("Shape", op.inputs), fill})};
    });
    addOperations(table, {"DivNoNan"}, [](Operation& op) {
        if (std::ranges::count(op.emit.fixed(op.input(1)).values, 0) > 0)
            refuse("A division by zero is not supported.");
        return Outputs{op.last.binary("Div", op.input(), op.input(1))};
    });
    // Booleans are 0 and 1 here.
    addOperations(table, {"LogicalAnd"}, [](Operation& op) { return Outputs{op.emit.op("Min", op.inputs)}; });
    addOperations(table, {"All"}, [](Operation& op) {
        return Outputs{
            op.last.reduce("ReduceProd", op.input(), op.integers(1), attribute(op.node, "keep_dims").b())};
    });
    addOperations(table, {"Fill"},
                  [](Operation& op) { return Outputs{op.emit.op("ConstantOfShape", op.inputs)}; });
    addOperations(table, {"Rank"}, [](Operation& op) {
        return Outputs{op.emit.constant({{}, {static_cast<double>(op.emit.shape(op.input()).size())}, true})};
    });
}

} // namespace jostle::tensorflow
