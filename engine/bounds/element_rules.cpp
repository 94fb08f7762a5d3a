// The rules of the ops that move elements about, or that work on each by itself.

#include "bounds/bound_rules.h"
#include "core/error.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

using Function = LayeredModel::Function;

/// The op itself shows where each element goes, when it is run on the elements' numbers.
AffineForm moveElements(const RuleContext& context) {
    constexpr size_t mostExactFloats = 1 << 24;
    std::vector<AffineForm> sources;
    std::vector<size_t> firstNumbers;
    std::vector<Tensor> numbered;
    size_t next = 1;
    for (size_t input = 0; input < context.forms.size(); ++input) {
        const AffineForm& source = sources.emplace_back(context.form(input));
        Tensor& numbers = numbered.emplace_back(Tensor::filled(source.shape(), 0));
        std::iota(numbers.values.begin(), numbers.values.end(), static_cast<float>(next));
        firstNumbers.push_back(next);
        next += source.size();
    }
    if (next > mostExactFloats)
        refuseAsTooLargeForBounds();
    // The number 0 then stands for padding.
    Node node = context.node;
    node.attributes.erase("value");

    AffineForm moved(context.shape);
    for (const float value : evaluateNode(node, numbered).values) {
        const auto number = static_cast<size_t>(value);
        if (number == 0) {
            moved.addConstant(context.node.real("value"));
        } else {
            const auto input =
                static_cast<size_t>(std::ranges::upper_bound(firstNumbers, number) - firstNumbers.begin()) -
                1;
            moved.add(sources[input], number - firstNumbers[input], 1);
        }
        moved.endElement();
    }
    return moved;
}

AffineForm weightedSum(const AffineForm& first, double firstFactor, const AffineForm& second,
                       double secondFactor) {
    AffineForm sum(broadcastShapes(first.shape(), second.shape()));
    const std::vector<size_t> firstPlaces = broadcastPlaces(first.shape(), sum.shape());
    const std::vector<size_t> secondPlaces = broadcastPlaces(second.shape(), sum.shape());
    for (size_t element = 0; element < firstPlaces.size(); ++element) {
        sum.add(first, firstPlaces[element], firstFactor);
        sum.add(second, secondPlaces[element], secondFactor);
        sum.endElement();
    }
    return sum;
}

AffineForm product(const AffineForm& form, const Tensor& factors, bool divides = false) {
    AffineForm result(broadcastShapes(form.shape(), factors.shape));
    const std::vector<size_t> places = broadcastPlaces(form.shape(), result.shape());
    const std::vector<size_t> factorPlaces = broadcastPlaces(factors.shape, result.shape());
    for (size_t element = 0; element < places.size(); ++element) {
        const double factor = factors.values[factorPlaces[element]];
        result.add(form, places[element], divides ? 1 / factor : factor);
        result.endElement();
    }
    return result;
}

AffineForm multiply(const RuleContext& context) {
    const size_t varying = context.forms[0] != nullptr ? 0 : 1;
    return product(context.form(varying), context.constant(1 - varying));
}

AffineForm normaliseBatch(const RuleContext& context) {
    const AffineForm input = context.form(0);
    Shape perChannel(context.shape.size(), 1);
    perChannel[1] = context.shape[1];
    const std::vector<size_t> channels = broadcastPlaces(perChannel, context.shape);
    AffineForm result(context.shape);
    for (size_t element = 0; element < channels.size(); ++element) {
        const auto parameter = [&](size_t place) -> double {
            return context.constant(place).values[channels[element]];
        };
        const double gain = parameter(1) / std::sqrt(parameter(4) + context.node.real("epsilon", 1e-5F));
        result.add(input, element, gain);
        result.addConstant(-gain * parameter(3));
        result.addConstant(parameter(2));
        result.endElement();
    }
    return result;
}

/// A clip is a ReLU at each of its corners, so its slopes can be tuned and its corners split.
AffineForm clipped(LayeredModel& model, AffineForm form, float low, float high) {
    low = std::min(low, high);
    if (low > -FLT_MAX)
        form = model.apply(Function::Relu, form.scaled(1, -low)).scaled(1, low);
    if (high < FLT_MAX)
        form = model.apply(Function::Relu, form.scaled(-1, high)).scaled(-1, high);
    return form;
}

AffineForm hardSigmoid(const RuleContext& context) {
    const Node& node = context.node;
    return clipped(context.model, context.form(0).scaled(node.real("alpha", 0.2F), node.real("beta", 0.5F)),
                   0, 1);
}

/// With a slope s below zero, the function is s · x + (1 − s) · ReLU(x).
AffineForm leaky(const RuleContext& context, const Tensor& slopes) {
    const AffineForm input = context.simpleForm(0);
    Tensor rest = slopes;
    std::ranges::transform(slopes.values, rest.values.begin(), [](float slope) { return 1 - slope; });
    return weightedSum(product(input, slopes), 1, product(context.model.apply(Function::Relu, input), rest),
                       1);
}

/// The larger of a and b is b + ReLU(a − b), and the smaller is b − ReLU(b − a).
template <int Sign>
AffineForm extreme(const RuleContext& context) {
    const size_t base = context.forms[0] == nullptr ? 0 : 1;
    const AffineForm second = context.simpleForm(base);
    const AffineForm excess = weightedSum(context.form(1 - base), Sign, second, -Sign);
    return weightedSum(second, 1, context.model.apply(Function::Relu, excess), Sign);
}

template <int Sign>
AffineForm sumOrDifference(const RuleContext& context) {
    return weightedSum(context.form(0), 1, context.form(1), Sign);
}

template <Function Only>
AffineForm applyFunction(const RuleContext& context) {
    return context.model.apply(Only, context.form(0));
}

} // namespace

void addElementRules(BoundRules& rules) {
    for (const char* op : {"Identity", "Dropout", "Reshape", "Transpose", "Slice", "Gather", "Concat", "Pad"})
        rules[op] = moveElements;
    rules["Add"] = sumOrDifference<1>;
    rules["Sub"] = sumOrDifference<-1>;
    rules["Mul"] = multiply;
    rules["Div"] = [](const RuleContext& context) {
        return product(context.form(0), context.constant(1), true);
    };
    rules["Neg"] = [](const RuleContext& context) { return context.form(0).scaled(-1, 0); };
    rules["BatchNormalization"] = normaliseBatch;

    rules["Relu"] = applyFunction<Function::Relu>;
    rules["Sigmoid"] = applyFunction<Function::Sigmoid>;
    rules["Tanh"] = applyFunction<Function::Tanh>;
    rules["Clip"] = [](const RuleContext& context) {
        return clipped(context.model, context.form(0), context.node.real("min", -FLT_MAX),
                       context.node.real("max", FLT_MAX));
    };
    rules["HardSigmoid"] = hardSigmoid;
    rules["LeakyRelu"] = [](const RuleContext& context) {
        return leaky(context, Tensor::filled({}, context.node.real("alpha", 0.01F)));
    };
    rules["PRelu"] = [](const RuleContext& context) { return leaky(context, context.constant(1)); };
    rules["Abs"] = [](const RuleContext& context) { return leaky(context, Tensor::filled({}, -1)); };
    rules["Max"] = extreme<1>;
    rules["Min"] = extreme<-1>;
}

} // namespace jostle
