#include "core/error.h"
#include "formats/onnx/importer.h"

#include <numeric>

// Integer ops, in floats. Levels are whole numbers there, and rounding lets the gradient straight through.
namespace jostle::onnxformat {
namespace {

/// A node's inputs that say how a value's levels stand for numbers. Either may be left out.
struct Grid {
    std::optional<size_t> scale;
    size_t zero;
    int64_t axis = 1; ///< If there are several scales and zero points, they run along this axis.
};

/// Returns the scale or zero point `name`, shaped to broadcast over `shape`.
std::string alongAxis(Importer& in, const std::string& name, const Shape& shape, int64_t axis) {
    const int64_t count = elementCount(in.shapeOf(name));
    if (in.varies(name))
        return in.operand(name);
    if (count == 1)
        return in.emitScalar(static_cast<float>(in.constant(name).values[0]));
    Shape lined(shape.size(), 1);
    lined[resolveAxis(axis, shape.size())] = count;
    return in.emitReshape(in.operand(name), lined);
}

/// Stored levels become a weight of their own name that holds the numbers, so that noise and training see
/// those.
std::string storedNumbers(Importer& in, const SourceNode& node, size_t index, const Grid& grid,
                          double factor = 1) {
    const Constant& levels = in.constant(node.input(index));
    const auto at = [&](std::optional<size_t> input, size_t place, double otherwise) {
        if (!input || !node.hasInput(*input))
            return otherwise;
        const std::vector<double>& values = in.constant(node.input(*input)).values;
        if (values.size() == 1)
            return values[0];
        const size_t axis = resolveAxis(grid.axis, levels.shape.size());
        if (std::ssize(values) != levels.shape[axis])
            refuse("It needs one scale and zero point, or one for each channel.");
        return values[place /
                      static_cast<size_t>(elementCount(
                          {levels.shape.begin() + static_cast<ptrdiff_t>(axis) + 1, levels.shape.end()})) %
                      values.size()];
    };
    Tensor numbers{levels.shape, std::vector<float>(levels.values.size())};
    // If the grid runs along axis 0, whole runs of values share a scale and a zero point, which are looked up
    // once.
    const size_t run =
        levels.shape.size() < 2 || grid.axis != 0
            ? 1
            : std::max<size_t>(
                  levels.values.size() / std::max<size_t>(static_cast<size_t>(levels.shape[0]), 1), 1);
    for (size_t first = 0; first < levels.values.size(); first += run) {
        const double zero = at(grid.zero, first, 0);
        const double scale = at(grid.scale, first, 1) * factor;
        for (size_t i = first; i < first + run; ++i)
            numbers.values[i] = static_cast<float>((levels.values[i] - zero) * scale);
    }
    return in.emitWeight(node.input(index), std::move(numbers));
}

std::string numbersFrom(Importer& in, const SourceNode& node, size_t index, const Grid& grid) {
    if (in.isStoredIntegral(node.input(index)))
        return storedNumbers(in, node, index, grid);
    std::string value = in.operand(node.input(index));
    const Shape shape = in.shapeOf(value);
    if (node.hasInput(grid.zero))
        value = in.apply("Sub", {value, alongAxis(in, node.input(grid.zero), shape, grid.axis)});
    return grid.scale ? in.apply("Mul", {value, alongAxis(in, node.input(*grid.scale), shape, grid.axis)})
                      : value;
}

/// Clipping just short of the next level leaves a slope at the ends, where black pixels and zeros lie.
std::string roundWithin(Importer& in, const std::string& value, const std::string& zero,
                        std::pair<float, float> range) {
    const std::string levels = in.apply("Add", {in.apply("Round", {value}), zero});
    const std::string near =
        in.emit({"Clip", {levels}, {}, {{"min", range.first - 0.25F}, {"max", range.second + 0.25F}}});
    return in.apply("Round", {near});
}

std::string levelsFrom(Importer& in, const SourceNode& node, const std::string& value, const Grid& grid) {
    const bool given = node.hasInput(grid.zero);
    const Shape shape = in.shapeOf(value);
    const std::string scaled =
        in.apply("Div", {value, alongAxis(in, node.input(*grid.scale), shape, grid.axis)});
    return roundWithin(in, scaled,
                       given ? alongAxis(in, node.input(grid.zero), shape, grid.axis) : in.emitScalar(0),
                       levelRange(in.typeOf(given ? node.input(grid.zero) : node.output)));
}

std::string linear(Importer& in, const SourceNode& node) {
    if (node.integer("block_size") != 0)
        refuse("Quantisation in blocks is not supported.");
    const Grid grid{1, 2, node.integer("axis", 1)};
    return node.op.ends_with("QuantizeLinear") ? levelsFrom(in, node, in.operand(node.input(0)), grid)
                                               : numbersFrom(in, node, 0, grid);
}

std::string dynamic(Importer& in, const SourceNode& node) {
    const std::string value = in.operand(node.input(0));
    const Shape shape = in.shapeOf(value);
    // Each sample gets its own range, as when it runs alone.
    const size_t kept = shape.size() > 1 && shape[0] == 1 ? 1 : 0;
    Shape axes(shape.size() - kept);
    std::iota(axes.begin(), axes.end(), static_cast<int64_t>(kept));
    const auto reach = [&](const std::string& of) {
        return in.apply("Relu", {in.emit({"ReduceMax", {of}, {}, {{"axes", axes}}})});
    };
    const std::string below = reach(in.apply("Neg", {value}));
    const std::string span =
        in.emit({"Clip", {in.apply("Add", {below, reach(value)})}, {}, {{"min", 1e-20F}}});
    const std::string scale = in.apply("Div", {span, in.emitScalar(255)});
    const std::string zero = in.apply("Round", {in.apply("Div", {below, scale})});
    if (node.outputs.size() != 3)
        refuse("It needs three outputs.");
    in.define(node.outputs[1], scale);
    in.define(node.outputs[2], zero);
    return roundWithin(in, in.apply("Div", {value, scale}), zero, {0, 255});
}

std::string integerProduct(Importer& in, const SourceNode& node) {
    const bool conv = node.op == "ConvInteger";
    const std::string data = numbersFrom(in, node, 0, {{}, 2, conv ? 1 : -2});
    return in.emit({conv ? "Conv" : "MatMul",
                    {data, numbersFrom(in, node, 1, {{}, 3, conv ? 0 : -1})},
                    {},
                    node.attributes});
}

/// Dequantises two operands, applies the op, adds a bias if there is one, and quantises.
std::string quantisedPair(Importer& in, const SourceNode& node) {
    const bool gemm = node.op == "com.microsoft.QGemm";
    const bool conv = node.op == "QLinearConv";
    const std::string op = gemm ? "MatMul" : node.op.substr(node.op.find("QLinear") + 7);
    const bool flipped = gemm && node.integer("transB") != 0;
    if (node.integer("transA") != 0 || node.real("alpha", 1) != 1)
        refuse("transA and alpha are not supported.");
    std::vector inputs{numbersFrom(in, node, 0, {1, 2}),
                       numbersFrom(in, node, 3, {4, 5, conv || flipped ? 0 : -1})};
    if (flipped)
        inputs[1] = in.emit({"Transpose", {inputs[1]}, {}, {{"perm", Shape{1, 0}}}});
    std::string bias;
    if (const size_t index = gemm ? 6 : 8; node.hasInput(index))
        bias = storedNumbers(in, node, index, {4, SIZE_MAX, -1}, in.real(node, 1, "scale").value_or(1));
    if (conv && !bias.empty())
        inputs.push_back(bias);
    std::string result = in.emit({op, inputs, {}, conv ? node.attributes : decltype(node.attributes)()});
    if (!conv && !bias.empty())
        result = in.apply("Add", {result, bias});
    const size_t scale = gemm ? 7 : 6;
    return node.hasInput(scale) ? levelsFrom(in, node, result, {scale, scale + 1}) : result;
}

std::string quantisedSingle(Importer& in, const SourceNode& node) {
    if (node.integer("channels_last") != 0)
        refuse("channels_last is not supported.");
    SourceNode plain = node;
    plain.op = node.op.substr(node.op.find("QLinear") + 7);
    plain.inputs = {numbersFrom(in, node, 0, {1, 2})};
    in.define(plain.inputs[0], plain.inputs[0]);
    return levelsFrom(in, node, translations().at(plain.op)(in, plain), {3, 4});
}

std::string quantisedConcat(Importer& in, const SourceNode& node) {
    std::vector<std::string> parts;
    for (size_t index = 2; index < node.inputs.size(); index += 3)
        parts.push_back(numbersFrom(in, node, index, {index + 1, index + 2}));
    const auto axis =
        static_cast<int64_t>(resolveAxis(node.integer("axis"), in.shapeOf(node.input(2)).size()));
    return levelsFrom(in, node, in.emit({"Concat", parts, {}, {{"axis", axis}}}), {0, 1});
}

} // namespace

void addQuantised(Translations& ops) {
    ops.insert({{"QuantizeLinear", linear},
                {"DequantizeLinear", linear},
                {"DynamicQuantizeLinear", dynamic},
                {"ConvInteger", integerProduct},
                {"MatMulInteger", integerProduct},
                {"QLinearConv", quantisedPair},
                {"QLinearMatMul", quantisedPair},
                {"com.microsoft.QGemm", quantisedPair},
                {"com.microsoft.QLinearConcat", quantisedConcat}});
    ops["com.microsoft.QuantizeLinear"] = ops["com.microsoft.DequantizeLinear"] = linear;
    for (const std::string op : {"Add", "Mul"})
        ops["com.microsoft.QLinear" + op] = quantisedPair;
    for (const std::string op : {"GlobalAveragePool", "AveragePool", "Sigmoid", "LeakyRelu", "Softmax"})
        ops["com.microsoft.QLinear" + op] = quantisedSingle;
}

} // namespace jostle::onnxformat
