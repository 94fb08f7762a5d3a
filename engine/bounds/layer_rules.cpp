// The rules of the ops that combine many elements into each of their own.

#include "bounds/bound_rules.h"
#include "core/error.h"
#include "ops/window.h"

#include <algorithm>

namespace jostle {
namespace {

/// What a window covers at one of its places.
struct Covered {
    /// Each pair is a place in the kernel, and the place in one channel of the input that lies under it.
    std::vector<std::pair<size_t, size_t>> taps;
    size_t withPadding = 1; ///< This counts the padding too, but not the overhang.
};

/// Returns what the window covers at each place of one channel of the output.
std::vector<Covered> coverageOf(const PlacedWindow& placed, const Shape& input) {
    const steps::Window& window = placed.window;
    std::vector<Covered> all{{.taps = {{0, 0}}}};
    for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
        const int64_t extent = input[axis + 2];
        const int64_t paddedEnd = extent + window.padEnd[axis] - placed.overhang[axis];
        std::vector<Covered> longer;
        for (const Covered& outer : all) {
            for (int64_t place = 0; place < placed.outputShape[axis + 2]; ++place) {
                Covered& covered = longer.emplace_back(Covered{.withPadding = 0});
                for (int64_t tap = 0; tap < window.kernel[axis]; ++tap) {
                    const int64_t at =
                        place * window.strides[axis] - window.padBegin[axis] + tap * window.dilations[axis];
                    covered.withPadding += at < paddedEnd ? outer.withPadding : 0;
                    if (at < 0 || at >= extent)
                        continue;
                    for (const auto& [inKernel, inInput] : outer.taps)
                        covered.taps.emplace_back(inKernel * window.kernel[axis] + tap,
                                                  inInput * extent + at);
                }
            }
        }
        all = std::move(longer);
    }
    return all;
}

size_t channelSize(const Shape& shape) {
    return static_cast<size_t>(elementCount({shape.begin() + 2, shape.end()}));
}

AffineForm convolve(const RuleContext& context) {
    const AffineForm input = context.simpleForm(0);
    const Tensor& kernel = context.constant(1);
    const Shape window(kernel.shape.begin() + 2, kernel.shape.end());
    const std::vector<Covered> coverage =
        coverageOf(placeWindow(context.node, input.shape(), window), input.shape());
    const size_t inputSize = channelSize(input.shape());
    const size_t kernelSize = channelSize(kernel.shape);
    const int64_t filters = kernel.shape[0];
    const int64_t depth = kernel.shape[1];
    const int64_t filtersInGroup = filters / context.node.integer("group", 1);

    AffineForm result(context.shape);
    for (int64_t map = 0; map < context.shape[0] * filters; ++map) {
        const int64_t filter = map % filters;
        const int64_t firstChannel = map / filters * input.shape()[1] + filter / filtersInGroup * depth;
        for (const Covered& covered : coverage) {
            for (const auto& [inKernel, inInput] : covered.taps)
                for (int64_t channel = 0; channel < depth; ++channel)
                    result.add(input, (firstChannel + channel) * inputSize + inInput,
                               kernel.values[(filter * depth + channel) * kernelSize + inKernel]);
            if (context.constants.size() > 2)
                result.addConstant(context.constant(2).values[static_cast<size_t>(filter)]);
            result.endElement();
        }
    }
    return result;
}

AffineForm multiplyMatrices(const RuleContext& context) {
    const size_t varying = context.forms[0] != nullptr ? 0 : 1;
    const Tensor& matrix = context.constant(1 - varying);
    const AffineForm input = context.simpleForm(varying);
    // A vector is a row on the left, and a column on the right.
    Shape left = varying == 0 ? input.shape() : matrix.shape;
    Shape right = varying == 0 ? matrix.shape : input.shape();
    if (left.size() == 1)
        left.insert(left.begin(), 1);
    if (right.size() == 1)
        right.push_back(1);
    const auto rows = static_cast<size_t>(left[left.size() - 2]);
    const auto depth = static_cast<size_t>(left.back());
    const auto columns = static_cast<size_t>(right.back());
    left.resize(left.size() - 2);
    right.resize(right.size() - 2);
    const std::vector<size_t> leftStacks = broadcastPlaces(left, broadcastShapes(left, right));
    const std::vector<size_t> rightStacks = broadcastPlaces(right, broadcastShapes(left, right));

    AffineForm result(context.shape);
    for (size_t element = 0; element < leftStacks.size() * rows * columns; ++element) {
        const size_t stack = element / (rows * columns);
        const size_t row = leftStacks[stack] * rows + element / columns % rows;
        for (size_t inner = 0; inner < depth; ++inner) {
            const std::array places{row * depth + inner,
                                    (rightStacks[stack] * depth + inner) * columns + element % columns};
            result.add(input, places[varying], matrix.values[places[1 - varying]]);
        }
        result.endElement();
    }
    return result;
}

/// The elements of an input that one element of a pooling or a reduction is made from.
struct Pool {
    std::vector<size_t> elements;
    size_t divisor = 1;
};

std::vector<Pool> poolsOfWindow(const RuleContext& context, const Shape& input) {
    const Node& node = context.node;
    const std::vector<Covered> coverage =
        coverageOf(placeWindow(node, input, node.integers("kernel_shape")), input);
    std::vector<Pool> pools;
    for (int64_t map = 0; map < input[0] * input[1]; ++map) {
        for (const Covered& covered : coverage) {
            if (covered.taps.empty())
                refuse("There is no bound for the pooling \"{}\", which has a window of padding alone.",
                       node.output);
            Pool& pool = pools.emplace_back();
            for (const auto& [inKernel, inInput] : covered.taps)
                pool.elements.push_back(map * channelSize(input) + inInput);
            pool.divisor =
                node.integer("count_include_pad") != 0 ? covered.withPadding : pool.elements.size();
        }
    }
    return pools;
}

std::vector<Pool> poolsOfAxes(const RuleContext& context, const Shape& input) {
    Shape kept = input;
    for (const int64_t axis : context.node.integers("axes"))
        kept[resolveAxis(axis, kept.size())] = 1;
    const std::vector<size_t> places = broadcastPlaces(kept, input);
    std::vector<Pool> pools(static_cast<size_t>(elementCount(kept)));
    for (size_t element = 0; element < places.size(); ++element)
        pools[places[element]].elements.push_back(element);
    for (Pool& pool : pools)
        pool.divisor = context.node.op == "ReduceMean" ? pool.elements.size() : 1;
    return pools;
}

using Pooler = std::vector<Pool> (*)(const RuleContext&, const Shape& input);

template <Pooler PoolsOf>
AffineForm sumOfPools(const RuleContext& context) {
    const AffineForm input = context.simpleForm(0);
    AffineForm result(context.shape);
    for (const Pool& pool : PoolsOf(context, input.shape())) {
        for (const size_t element : pool.elements)
            result.add(input, element, 1.0 / static_cast<double>(pool.divisor));
        result.endElement();
    }
    return result;
}

template <Pooler PoolsOf>
AffineForm maximumOfPools(const RuleContext& context) {
    const AffineForm input = context.form(0);
    const std::vector<Pool> pools = PoolsOf(context, input.shape());
    std::vector<uint32_t> sizes;
    sizes.reserve(pools.size());
    int64_t count = 0;
    for (const Pool& pool : pools) {
        sizes.push_back(static_cast<uint32_t>(pool.elements.size()));
        count += sizes.back();
    }
    AffineForm members({count});
    for (const Pool& pool : pools) {
        for (const size_t element : pool.elements) {
            members.add(input, element, 1);
            members.endElement();
        }
    }
    return context.model.maximum(members, sizes, context.shape);
}

} // namespace

void addLayerRules(BoundRules& rules) {
    rules["Conv"] = convolve;
    rules["MatMul"] = multiplyMatrices;
    rules["AveragePool"] = sumOfPools<poolsOfWindow>;
    rules["MaxPool"] = maximumOfPools<poolsOfWindow>;
    rules["ReduceMean"] = rules["ReduceSum"] = sumOfPools<poolsOfAxes>;
    rules["ReduceMax"] = maximumOfPools<poolsOfAxes>;
}

} // namespace jostle
