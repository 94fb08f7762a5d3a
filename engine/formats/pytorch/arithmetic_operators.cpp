#include "formats/pytorch/operators.h"

#include <cmath>
#include <numeric>

// Activations, arithmetic and reductions.
namespace jostle::pytorch {
namespace {

const std::map<std::string, std::string>& plainFunctions() {
    static const std::map<std::string, std::string> ops = {{"relu", "Relu"},
                                                           {"sigmoid", "Sigmoid"},
                                                           {"tanh", "Tanh"},
                                                           {"silu", "Swish"},
                                                           {"hardswish", "HardSwish"},
                                                           {"mish", "Mish"},
                                                           {"selu", "Selu"},
                                                           {"abs", "Abs"},
                                                           {"neg", "Neg"},
                                                           {"exp", "Exp"},
                                                           {"log", "Log"},
                                                           {"sqrt", "Sqrt"},
                                                           {"erf", "Erf"},
                                                           {"reciprocal", "Reciprocal"}};
    return ops;
}

Values emitPlainFunction(Call& call) {
    return {call.emit.op(plainFunctions().at(call.op), {call.self()})};
}

Values emitNamedActivation(Call& call) {
    return {call.emit.activate(call.op == "hardsigmoid" ? "hard_sigmoid" : call.op, call.self())};
}

Values emitLeakyRelu(Call& call) {
    return {call.emit.op("LeakyRelu", {call.self()}, {{"alpha", call.real("negative_slope", 0.01F)}})};
}

Values emitElu(Call& call) {
    return {call.emit.op("Elu", {call.self()}, {{"alpha", call.real("alpha", 1)}})};
}

Values emitGelu(Call& call) {
    return {
        call.emit.op("Gelu", {call.self()}, {{"approximate", call.arguments.text("approximate", "none")}})};
}

Values emitSoftplus(Call& call) {
    // From 20 on, the function is its input to within a float's precision.
    if (call.real("beta", 1) != 1 || call.real("threshold", 20) < 20)
        refuse("Only a beta of 1 and a threshold of 20 or more are supported.");
    return {call.emit.op("Softplus", {call.self()})};
}

Values emitPrelu(Call& call) {
    Shape perChannel(std::max<size_t>(call.shape().size(), 2) - 1, 1);
    perChannel.front() = -1;
    return {call.emit.op("PRelu", {call.self(), call.emit.reshape(call.tensor("weight"), perChannel)})};
}

Values emitClamp(Call& call) {
    formats::Attributes bounds;
    if (call.op == "hardtanh")
        bounds = {{"min", call.real("min_val", -1)}, {"max", call.real("max_val", 1)}};
    for (const std::string bound : {"min", "max"}) {
        const float limit = call.real(bound, bound == "min" ? -INFINITY : INFINITY);
        if (limit != (bound == "min" ? -INFINITY : INFINITY))
            bounds[bound] = limit;
    }
    return {call.emit.op("Clip", {call.self()}, bounds)};
}

Values emitSoftmax(Call& call) {
    call.ignore("half_to_float");
    call.ignore("dtype");
    const bool takesLog = call.op.find("log") != std::string::npos;
    // A layer that names no axis has this one.
    const size_t rank = call.shape().size();
    const int64_t axis = call.axis("dim", rank == 1 || rank == 3 ? 0 : 1);
    return {call.emit.op(takesLog ? "LogSoftmax" : "Softmax", {call.self()}, {{"axis", axis}})};
}

Values emitBinary(Call& call) {
    static const std::map<std::string, std::string> ops = {
        {"add", "Add"}, {"sub", "Sub"},     {"rsub", "Sub"},   {"mul", "Mul"},
        {"div", "Div"}, {"maximum", "Max"}, {"minimum", "Min"}};
    Values operands{call.floats("self"), call.floats("other")};
    if (call.op == "rsub")
        std::swap(operands[0], operands[1]);
    if (const float factor = call.real("alpha", 1); factor != 1)
        operands[1] = call.emit.op("Mul", {operands[1], call.emit.scalar(factor)});
    const std::string result = call.emit.op(ops.at(call.op), operands);
    if (call.op == "div" && call.has("rounding_mode")) {
        if (call.arguments.text("rounding_mode") != "floor")
            refuse("Only a quotient that is rounded down is supported.");
        return {call.emit.op("Floor", {result})};
    }
    return {result};
}

Values emitAddProduct(Call& call) {
    formats::Emitter& emit = call.emit;
    std::string product = emit.op("Mul", {call.tensor("tensor1"), call.tensor("tensor2")});
    if (const float factor = call.real("value", 1); factor != 1)
        product = emit.op("Mul", {product, emit.scalar(factor)});
    return {emit.op("Add", {call.self(), product})};
}

Values emitPower(Call& call) {
    if (call.op == "pow")
        return {call.emit.op("Pow", {call.self(), call.tensor("exponent")})};
    return {call.emit.op("Pow", {call.self(), call.emit.scalar(call.op == "square" ? 2 : -0.5)})};
}

std::string reduced(Call& call, const std::string& op, const std::string& value, bool keepsAxes) {
    Shape axes = call.integers("dim");
    if (axes.empty()) {
        axes.resize(call.shape().size());
        std::iota(axes.begin(), axes.end(), 0);
    }
    return call.emit.op(op, {value, call.emit.integers(axes)}, {{"keepdims", int64_t{keepsAxes}}});
}

Values emitReduction(Call& call) {
    static const std::map<std::string, std::string> ops = {{"mean", "ReduceMean"}, {"sum", "ReduceSum"},
                                                           {"amax", "ReduceMax"},  {"max", "ReduceMax"},
                                                           {"amin", "ReduceMin"},  {"min", "ReduceMin"}};
    return {reduced(call, ops.at(call.op), call.self(), call.flag("keepdim"))};
}

Values emitSpread(Call& call) {
    formats::Emitter& emit = call.emit;
    const bool keepsAxes = call.flag("keepdim");
    const std::string mean = reduced(call, "ReduceMean", call.self(), true);
    const std::string centred = emit.op("Sub", {call.self(), mean});
    const std::string squares = reduced(call, "ReduceSum", emit.op("Mul", {centred, centred}), keepsAxes);
    const int64_t count = elementCount(call.shape()) / std::max<int64_t>(elementCount(emit.shape(mean)), 1);
    const double freedom =
        static_cast<double>(count) - call.real("correction", call.flag("unbiased", true) ? 1 : 0);
    if (freedom <= 0)
        refuse("It has too few values for a variance.");
    const std::string variance = emit.op("Div", {squares, emit.scalar(freedom)});
    return {call.op.starts_with("std") ? emit.op("Sqrt", {variance}) : variance,
            emit.reshape(mean, emit.shape(variance))};
}

Values emitVectorNorm(Call& call) {
    if (call.real("ord", 2) != 2)
        refuse("Only the Euclidean norm is supported.");
    return {reduced(call, "ReduceL2", call.self(), call.flag("keepdim"))};
}

} // namespace

void addArithmeticOperators(Operators& table) {
    for (const auto& [name, op] : plainFunctions())
        addOperator(table, name, {emitPlainFunction});
    addOperator(table, "relu6 hardsigmoid", {emitNamedActivation});
    addOperator(table, "leaky_relu", {emitLeakyRelu});
    addOperator(table, "elu", {emitElu});
    addOperator(table, "gelu", {emitGelu});
    addOperator(table, "softplus", {emitSoftplus});
    addOperator(table, "prelu", {emitPrelu});
    addOperator(table, "hardtanh clamp clip clamp_min clamp_max", {emitClamp});
    addOperator(table, "softmax _softmax log_softmax _log_softmax", {emitSoftmax});
    addOperator(table, "add sub rsub mul div maximum minimum", {emitBinary});
    addOperator(table, "addcmul", {emitAddProduct});
    addOperator(table, "pow square rsqrt", {emitPower});
    addOperator(table, "mean sum amax max amin min", {emitReduction});
    addOperator(table, "var std var_mean std_mean", {emitSpread});
    addOperator(table, "linalg_vector_norm", {emitVectorNorm});
}

} // namespace jostle::pytorch
