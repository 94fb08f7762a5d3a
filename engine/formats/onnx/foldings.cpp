#include "core/error.h"
#include "formats/onnx/indexing.h"

#include <algorithm>
#include <cmath>

// Shape arithmetic, worked out when the file is read.
namespace jostle::onnxformat {
namespace {

using Results = std::vector<Constant>;

Constant blank(const Shape& shape, bool integral, double value = 0) {
    constexpr int64_t most = 1 << 24;
    if (elementCount(shape) > most)
        refuse("It would make a constant of more than {} values.", most);
    return {shape, std::vector<double>(static_cast<size_t>(elementCount(shape)), value), integral};
}

/// Where a strided view has the element that is `index`-th in row-major order.
size_t locate(const Value& view, size_t index) {
    int64_t offset = view.offset;
    auto rest = static_cast<int64_t>(index);
    for (size_t axis = view.rank(); axis-- > 0; rest /= view.shape[axis])
        offset += rest % view.shape[axis] * view.strides[axis];
    return static_cast<size_t>(offset);
}

Value viewOf(const Constant& constant) {
    return {0, constant.shape, rowMajorStrides(constant.shape)};
}

Constant copyOf(const Constant& source, const Value& view) {
    Constant result = blank(view.shape, source.integral);
    for (size_t i = 0; i < result.values.size(); ++i)
        result.values[i] = source.values[locate(view, i)];
    return result;
}

void paste(const Constant& part, Constant& whole, size_t axis, int64_t start) {
    const Value view = viewOf(whole).sliced(axis, start, part.shape[axis]);
    for (size_t i = 0; i < part.values.size(); ++i)
        whole.values[locate(view, i)] = part.values[i];
}

const Constant& input(Importer& importer, const SourceNode& node, size_t index = 0) {
    return importer.constant(node.input(index));
}

double number(Importer& importer, const SourceNode& node, size_t index) {
    const Constant& value = input(importer, node, index);
    if (value.values.size() != 1)
        refuse("Its input {} must be one number.", index + 1);
    return value.values[0];
}

Results shape(Importer& importer, const SourceNode& node) {
    const Shape extents = importer.shapeOf(node.input(0));
    if (node.op == "Size")
        return {blank({}, true, static_cast<double>(elementCount(extents)))};
    const int64_t rank = std::ssize(extents);
    const auto position = [&](int64_t axis) {
        return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const int64_t start = position(node.integer("start"));
    const int64_t end = std::max(start, position(node.integer("end", rank)));
    return {{{end - start}, {extents.begin() + start, extents.begin() + end}, true}};
}

Results identity(Importer& importer, const SourceNode& node) {
    return {input(importer, node)};
}

Results cast(Importer& importer, const SourceNode& node) {
    Constant result = input(importer, node);
    const int64_t type = importer.typeOf(node.output);
    result.integral = !isFloatType(type);
    for (double& value : result.values) {
        if (isBoolType(type))
            value = static_cast<double>(value != 0);
        else if (result.integral)
            value = std::trunc(value);
        if (isLevelType(type) && (value < levelRange(type).first || value > levelRange(type).second))
            refuse("The value {} doesn't fit the type that it is cast to.", value);
    }
    return {result};
}

Results reshape(Importer& importer, const SourceNode& node) {
    Constant result = input(importer, node);
    result.shape = reshapedShape(importer, node);
    return {result};
}

Results transpose(Importer& importer, const SourceNode& node) {
    const Constant& source = input(importer, node);
    return {copyOf(source, viewOf(source).transposed(transposeOrder(node, source.shape.size())))};
}

Results slice(Importer& importer, const SourceNode& node) {
    const Constant& source = input(importer, node);
    Value view = viewOf(source);
    for (const Range& range : sliceRanges(importer, node))
        view = view.sliced(range.axis, range.start, range.extent, range.step);
    return {copyOf(source, view)};
}

Results split(Importer& importer, const SourceNode& node) {
    const Constant& source = input(importer, node);
    Results parts;
    for (const Range& range : splitRanges(importer, node))
        parts.push_back(copyOf(source, viewOf(source).sliced(range.axis, range.start, range.extent)));
    return parts;
}

Results gather(Importer& importer, const SourceNode& node) {
    const Constant& source = input(importer, node);
    const Picks picks = gatherPicks(importer, node);
    Shape flat = source.shape;
    flat[picks.axis] = std::ssize(picks.indices);
    Constant result = blank(flat, source.integral);
    for (size_t i = 0; i < picks.indices.size(); ++i)
        paste(copyOf(source, viewOf(source).sliced(picks.axis, picks.indices[i], 1)), result, picks.axis,
              static_cast<int64_t>(i));
    result.shape = picks.shape;
    return {result};
}

Results concat(Importer& importer, const SourceNode& node) {
    const Constant& leader = input(importer, node);
    Operands shapes;
    for (const std::string& name : node.inputs)
        shapes.push_back({importer.constant(name).shape});
    Constant result = blank(allOps().at("Concat")->shape(node, shapes), leader.integral);
    const size_t axis = resolveAxis(node.integer("axis"), result.shape.size());
    int64_t start = 0;
    for (const std::string& name : node.inputs) {
        paste(importer.constant(name), result, axis, start);
        start += importer.constant(name).shape[axis];
    }
    return {result};
}

/// Each row of the indices names a block of the data, which the next block of the updates replaces.
Results scatterBlocks(Importer& importer, const SourceNode& node) {
    if (node.text("reduction", "none") != "none")
        refuse("Its reduction is supported only as \"none\".");
    Constant result = input(importer, node);
    const Constant& indices = input(importer, node, 1);
    const Constant& updates = input(importer, node, 2);
    const int64_t depth = indices.shape.empty() ? 0 : indices.shape.back();
    if (depth < 1 || depth > std::ssize(result.shape))
        refuse("Its indices don't fit its data.");
    Shape expected(indices.shape.begin(), indices.shape.end() - 1);
    expected.insert(expected.end(), result.shape.begin() + depth, result.shape.end());
    if (updates.shape != expected)
        refuse("Its updates must have the shape {}.", describe(expected));

    const Shape strides = rowMajorStrides(result.shape);
    const Shape places = indices.integers();
    const auto axes = static_cast<size_t>(depth);
    const int64_t block = elementCount({result.shape.begin() + depth, result.shape.end()});
    for (size_t row = 0; row < places.size() / axes; ++row) {
        int64_t start = 0;
        for (size_t axis = 0; axis < axes; ++axis) {
            const int64_t place = places[row * axes + axis];
            const int64_t extent = result.shape[axis];
            if (place < -extent || place >= extent)
                refuse("Its index {} is outside an axis of {}.", place, extent);
            start += (place + extent) % extent * strides[axis];
        }
        std::copy_n(updates.values.begin() + static_cast<int64_t>(row) * block, block,
                    result.values.begin() + start);
    }
    return {result};
}

Results constantOfShape(Importer& importer, const SourceNode& node) {
    const bool given = node.hasInput(1);
    return {blank(input(importer, node).integers(), given && input(importer, node, 1).integral,
                  given ? number(importer, node, 1) : 0)};
}

Results expand(Importer& importer, const SourceNode& node) {
    const Constant& source = input(importer, node);
    return {broadcastConstant(source, broadcastShapes(source.shape, input(importer, node, 1).integers()))};
}

Results tile(Importer& importer, const SourceNode& node) {
    const Constant& source = input(importer, node);
    const Shape repeats = input(importer, node, 1).integers();
    if (repeats.size() != source.shape.size())
        refuse("It needs a number of repeats for each axis.");
    // Each axis gets a new one ahead of it, along which nothing changes.
    const Shape strides = rowMajorStrides(source.shape);
    Value view;
    Shape shape(repeats.size());
    for (size_t axis = 0; axis < repeats.size(); ++axis) {
        view.shape.insert(view.shape.end(), {repeats[axis], source.shape[axis]});
        view.strides.insert(view.strides.end(), {0, strides[axis]});
        shape[axis] = elementCount({repeats[axis], source.shape[axis]});
    }
    Constant result = copyOf(source, view);
    result.shape = shape;
    return {result};
}

Results range(Importer& importer, const SourceNode& node) {
    const double start = number(importer, node, 0);
    const double step = number(importer, node, 2);
    const double count = std::ceil((number(importer, node, 1) - start) / step);
    Constant result =
        blank({std::max<int64_t>(Constant{{}, {count}}.integers()[0], 0)}, input(importer, node).integral);
    for (size_t i = 0; i < result.values.size(); ++i)
        result.values[i] = start + static_cast<double>(i) * step;
    return {result};
}

Results productOrSum(Importer& importer, const SourceNode& node) {
    const bool sums = node.op == "ReduceSum";
    const Constant& source = input(importer, node);
    const Shape axes = reducedAxes(importer, node);
    Constant result = blank(reducedShape({}, source.shape, axes), source.integral, sums ? 0 : 1);
    const Value target = viewOf(result).broadcastTo(source.shape);
    for (size_t i = 0; i < source.values.size(); ++i) {
        double& total = result.values[locate(target, i)];
        total = sums ? total + source.values[i] : total * source.values[i];
    }
    result.shape = reducedShape(node, source.shape, axes);
    return {result};
}

using Formula = double (*)(const std::vector<double>&);

const std::map<std::string, std::pair<size_t, Formula>, std::less<>>& formulas() {
    using X = const std::vector<double>&;
    static const std::map<std::string, std::pair<size_t, Formula>, std::less<>> table = {
        {"Abs", {1, [](X x) { return std::abs(x[0]); }}},
        {"Ceil", {1, [](X x) { return std::ceil(x[0]); }}},
        {"Cos", {1, [](X x) { return std::cos(x[0]); }}},
        {"Sin", {1, [](X x) { return std::sin(x[0]); }}},
        {"Sign", {1, [](X x) { return x[0] == 0 ? 0 : std::copysign(1.0, x[0]); }}},
        {"Floor", {1, [](X x) { return std::floor(x[0]); }}},
        {"Neg", {1, [](X x) { return -x[0]; }}},
        {"Not", {1, [](X x) { return x[0] == 0 ? 1.0 : 0.0; }}},
        {"Reciprocal", {1, [](X x) { return 1 / x[0]; }}},
        {"Sqrt", {1, [](X x) { return std::sqrt(x[0]); }}},
        {"Add", {2, [](X x) { return x[0] + x[1]; }}},
        {"Sub", {2, [](X x) { return x[0] - x[1]; }}},
        {"Mul", {2, [](X x) { return x[0] * x[1]; }}},
        {"Div", {2, [](X x) { return x[0] / x[1]; }}},
        {"Mod", {2, [](X x) { return x[0] - x[1] * std::floor(x[0] / x[1]); }}},
        {"Pow", {2, [](X x) { return std::pow(x[0], x[1]); }}},
        {"Equal", {2, [](X x) { return x[0] == x[1] ? 1.0 : 0.0; }}},
        {"Less", {2, [](X x) { return x[0] < x[1] ? 1.0 : 0.0; }}},
        {"Greater", {2, [](X x) { return x[0] > x[1] ? 1.0 : 0.0; }}},
        {"Max", {1, [](X x) { return std::ranges::max(x); }}},
        {"Min", {1, [](X x) { return std::ranges::min(x); }}},
        {"Where", {3, [](X x) { return x[0] != 0 ? x[1] : x[2]; }}},
    };
    return table;
}

Results elementwise(Importer& importer, const SourceNode& node) {
    auto [fewestInputs, formula] = formulas().at(node.op);
    if (node.op == "Mod" && node.integer("fmod") != 0)
        formula = [](const std::vector<double>& x) { return std::fmod(x[0], x[1]); };
    Results operands;
    Shape common;
    for (size_t i = 0; i < std::max(fewestInputs, node.inputs.size()); ++i) {
        operands.push_back(input(importer, node, i));
        common = broadcastShapes(common, operands.back().shape);
    }
    Constant result = blank(common, operands[node.op == "Where" ? 1 : 0].integral);
    for (Constant& operand : operands)
        operand = broadcastConstant(operand, common);
    std::vector<double> arguments(operands.size());
    for (size_t i = 0; i < result.values.size(); ++i) {
        std::ranges::transform(operands, arguments.begin(),
                               [&](const Constant& operand) { return operand.values[i]; });
        // The result is rounded as the file's own types would round it, since a later Floor or Cast can show
        // the difference.
        result.values[i] =
            result.integral ? std::trunc(formula(arguments)) : static_cast<float>(formula(arguments));
    }
    return {result};
}

} // namespace

Constant broadcastConstant(const Constant& source, const Shape& shape) {
    return copyOf(source, viewOf(source).broadcastTo(shape));
}

const std::map<std::string, Folding, std::less<>>& foldings() {
    static const auto table = [] {
        std::map<std::string, Folding, std::less<>> ops = {{"Shape", shape},
                                                           {"Size", shape},
                                                           {"Identity", identity},
                                                           {"Cast", cast},
                                                           {"CastLike", cast},
                                                           {"Reshape", reshape},
                                                           {"Flatten", reshape},
                                                           {"Squeeze", reshape},
                                                           {"Unsqueeze", reshape},
                                                           {"Slice", slice},
                                                           {"Split", split},
                                                           {"Gather", gather},
                                                           {"Concat", concat},
                                                           {"ScatterND", scatterBlocks},
                                                           {"Expand", expand},
                                                           {"Tile", tile},
                                                           {"Range", range},
                                                           {"Transpose", transpose},
                                                           {"ReduceProd", productOrSum},
                                                           {"ReduceSum", productOrSum},
                                                           {"ConstantOfShape", constantOfShape}};
        for (const auto& [name, formula] : formulas())
            ops[name] = elementwise;
        return ops;
    }();
    return table;
}

} // namespace jostle::onnxformat
