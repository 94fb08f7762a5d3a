#include "training/interval_graph.h"

#include "core/error.h"
#include "ops/op.h"

#include <set>

namespace jostle {
namespace {

using Attributes = decltype(Node::attributes);

class IntervalWriter {
public:
    explicit IntervalWriter(const Graph& model) : model_(model), shapes_(inferShapes(model, 1)) {
        const int64_t count = elementCount(shapes_.at(model.input).shape);
        graph_ = {.input = "(corners)", .inputShape = {1, 2 * count}, .weights = model.weights};
        graph_.weights.push_back({half_, {}});
        Shape shape = shapes_.at(model.input).shape;
        shape[0] = -1;
        const auto corner = [&](int64_t start) {
            const Attributes part{{"axis", int64_t{1}}, {"start", start}, {"extent", count}};
            return emit("Reshape", {emit("Slice", {graph_.input}, part)}, {{"shape", shape}});
        };
        ends_[model.input] = {corner(0), corner(count)};
    }

    Graph write() {
        for (const Node& node : model_.nodes) {
            producers_[node.output] = &node;
            if (varies(node.output))
                carry(node);
            else
                graph_.nodes.push_back(node);
        }
        for (const std::string& output : model_.outputs) {
            const Pair logits = centredOf(output);
            graph_.outputs.push_back(logits.first);
            graph_.outputs.push_back(radiiOfPairs(output).value_or(logits.second));
        }
        dropUnreadNodes();
        return graph_;
    }

private:
    /// These are a centre and a radius, or a low and a high end.
    using Pair = std::pair<std::string, std::string>;

    bool varies(const std::string& value) const { return shapes_.at(value).varies; }

    std::string emit(const std::string& op, std::vector<std::string> inputs, Attributes attributes = {}) {
        std::string output = fmt::format("(interval {})", graph_.nodes.size());
        graph_.nodes.push_back({op, std::move(inputs), output, std::move(attributes)});
        return output;
    }

    Pair centredOf(const std::string& value) {
        if (!varies(value))
            return {value, emit("Sub", {value, value})};
        if (!centred_.contains(value)) {
            const auto& [low, high] = ends_.at(value);
            const std::string radius = emit("Mul", {emit("Sub", {high, low}), half_});
            centred_[value] = {emit("Add", {low, radius}), radius};
        }
        return centred_.at(value);
    }

    Pair endsOf(const std::string& value) {
        if (!varies(value))
            return {value, value};
        if (!ends_.contains(value)) {
            const auto& [centre, radius] = centred_.at(value);
            ends_[value] = {emit("Sub", {centre, radius}), emit("Add", {centre, radius})};
        }
        return ends_.at(value);
    }

    /// An op that never falls when an input rises takes the low ends to the low end, and likewise the high
    /// ones.
    static bool rises(const Node& node) {
        static const std::set<std::string_view> rising{
            "Relu",      "Clip",       "Sigmoid",   "Tanh",   "Softplus", "MaxPool",  "AveragePool",
            "ReduceMax", "ReduceMean", "ReduceSum", "Max",    "Min",      "Identity", "Dropout",
            "Reshape",   "Transpose",  "Slice",     "Gather", "Concat",   "Pad"};
        const bool hasSlope = node.op == "LeakyRelu" || node.op == "HardSigmoid" || node.op == "Elu";
        return rising.contains(node.op) || (hasSlope && node.real("alpha") >= 0);
    }

    void carryEnds(const Node& node) {
        std::vector<std::string> lows;
        std::vector<std::string> highs;
        for (const std::string& input : node.inputs) {
            const Pair ends = endsOf(input);
            lows.push_back(ends.first);
            highs.push_back(ends.second);
        }
        ends_[node.output] = {emit(node.op, lows, node.attributes), emit(node.op, highs, node.attributes)};
    }

    void carrySum(const Node& node) {
        std::vector<std::string> centres;
        std::vector<std::string> radii;
        for (const std::string& input : node.inputs) {
            centres.push_back(varies(input) ? centredOf(input).first : input);
            // A constant has no radius, but one that widens the shape has to widen that of the radius too.
            if (varies(input) || shapes_.at(node.inputs[input == node.inputs[0] ? 1 : 0]).shape !=
                                     shapes_.at(node.output).shape)
                radii.push_back(centredOf(input).second);
        }
        centred_[node.output] = {emit(node.op, centres), radii.size() == 1 ? radii[0] : emit("Add", radii)};
    }

    /// The op multiplies the input at `place` by the constants of another. The radius takes their magnitudes.
    void carryProduct(const Node& node, size_t place) {
        const Pair input = centredOf(node.inputs[place]);
        std::vector<std::string> ofCentre = node.inputs;
        ofCentre[place] = input.first;
        std::vector<std::string> ofRadius(2, input.second);
        ofRadius[1 - place] = emit("Abs", {node.inputs[1 - place]});
        if (node.op == "BatchNormalization") {
            const std::string zeros = centredOf(node.inputs[3]).second;
            ofRadius.insert(ofRadius.end(), {zeros, zeros, node.inputs[4]});
        }
        centred_[node.output] = {emit(node.op, ofCentre, node.attributes),
                                 emit(node.op, ofRadius, node.attributes)};
    }

    void carry(const Node& node) {
        static const std::set<std::string_view> products{"Conv", "MatMul", "Mul", "Div",
                                                         "BatchNormalization"};
        const bool hasConstant = node.inputs.size() > 1 && varies(node.inputs[0]) != varies(node.inputs[1]);
        if (rises(node))
            carryEnds(node);
        else if (node.op == "Add" || node.op == "Sub")
            carrySum(node);
        else if (products.contains(node.op) && hasConstant && (node.op != "Div" || varies(node.inputs[0])))
            carryProduct(node, varies(node.inputs[0]) ? 0 : 1);
        else
            refuse("Certified training has no bound for the model's op {}, as in \"{}\".", node.op,
                   node.output);
    }

    /// Subtracting the last kernel's columns first lets the shared part of two logits cancel.
    std::optional<std::string> radiiOfPairs(const std::string& output) {
        constexpr int64_t mostClasses = 32;
        const auto producerOf = [this](const std::string& value) {
            return producers_.contains(value) ? producers_.at(value) : nullptr;
        };
        const Node* layer = producerOf(output);
        if (layer != nullptr && layer->op == "Add" && !varies(layer->inputs[1]))
            layer = producerOf(layer->inputs[0]);
        if (layer == nullptr || layer->op != "MatMul" || varies(layer->inputs[1]))
            return std::nullopt;
        const std::string& kernel = layer->inputs[1];
        const Shape& shape = shapes_.at(kernel).shape;
        if (shape.size() != 2 || shape[1] < 2 || shape[1] > mostClasses ||
            shapes_.at(output).shape != Shape{1, shape[1]})
            return std::nullopt;
        const std::string rows = emit("Reshape", {kernel}, {{"shape", Shape{-1, shape[1], 1}}});
        const std::string columns = emit("Reshape", {kernel}, {{"shape", Shape{-1, 1, shape[1]}}});
        const std::string gaps = emit("Abs", {emit("Sub", {rows, columns})});
        return emit("MatMul", {centredOf(layer->inputs[0]).second,
                               emit("Reshape", {gaps}, {{"shape", Shape{-1, shape[1] * shape[1]}}})});
    }

    /// Unlike `pruneUnused`, this keeps every weight in its place.
    void dropUnreadNodes() {
        Graph pruned = graph_;
        WeightSet weights(pruned.weights.size());
        pruneUnused(pruned, weights);
        graph_.nodes = std::move(pruned.nodes);
    }

    const std::string half_ = "(half)";
    const Graph& model_;
    ShapeTable shapes_;
    Graph graph_;
    std::map<std::string, const Node*> producers_;
    std::map<std::string, Pair> centred_;
    std::map<std::string, Pair> ends_;
};

} // namespace

IntervalGraph intervalGraphOf(const Graph& graph, const WeightSet& weights) {
    IntervalGraph intervals{IntervalWriter(graph).write(), weights};
    intervals.weights.push_back(std::make_shared<const Tensor>(Tensor::filled({}, 0.5F)));
    return intervals;
}

} // namespace jostle
