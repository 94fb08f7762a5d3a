#include "bounds/bound_rules.h"

#include "core/error.h"
#include "core/threads.h"
#include "io/text.h"
#include "ops/op.h"

#include <numeric>

namespace jostle {
namespace {

const BoundRules& allBoundRules() {
    static const BoundRules rules = [] {
        BoundRules table;
        addElementRules(table);
        addLayerRules(table);
        return table;
    }();
    return rules;
}

/// Returns what the graph gets for the sample's pixels, as `Session::setInput` makes it.
AffineForm preprocessedInput(const Classifier& classifier, const Shape& shape) {
    const Preprocessing& preprocessing = classifier.preprocessing;
    const auto channels = static_cast<size_t>(classifier.input().channels);
    std::vector<uint32_t> neurons(classifier.input().count());
    std::iota(neurons.begin(), neurons.end(), 0);
    const AffineForm pixels = AffineForm::ofNeurons(shape, neurons);
    AffineForm input(shape);
    for (size_t element = 0; element < pixels.size(); ++element) {
        const size_t place = element % channels;
        const size_t channel = preprocessing.blueFirst && channels == 3 ? 2 - place : place;
        input.add(pixels, element - place + channel, 1.0 / preprocessing.deviation[channel]);
        input.addConstant(-1.0 * preprocessing.mean[channel] / preprocessing.deviation[channel]);
        input.endElement();
    }
    return input;
}

/// This comes before any work, so that a large model is refused at once, and all its ops are named.
void requireRules(const Graph& graph, const ShapeTable& shapes) {
    std::vector<std::string> lacking;
    double multiplyAdds = 0;
    for (const Node& node : graph.nodes) {
        const Operand& output = shapes.at(node.output);
        if (!output.varies)
            continue;
        if (!allBoundRules().contains(node.op) && std::ranges::count(lacking, node.op) == 0)
            lacking.push_back(node.op);
        if (const LayerOp* layer = layerOf(node))
            multiplyAdds += static_cast<double>(layer->multiplyAdds(operandsOf(node, shapes), output.shape));
    }
    if (!lacking.empty())
        refuse("There is no bound for the model's {} {}.", lacking.size() == 1 ? "op" : "ops", join(lacking));
    if (multiplyAdds > AffineForm::mostTerms)
        refuseAsTooLargeForBounds();
}

/// Takes the graph's values, one node after another, to constants or to forms.
class Translation {
public:
    Translation(const Classifier& classifier, size_t head)
        : graph_(classifier.network->graph()), weights_(classifier.network->weights()) {
        graph_.outputs = {graph_.outputs.at(head)};
        pruneUnused(graph_, weights_);
        shapes_ = inferShapes(graph_, 1);
        requireRules(graph_, shapes_);
        model_ = std::make_shared<LayeredModel>(classifier.input().count());
        forms_.emplace(graph_.input, preprocessedInput(classifier, shapes_.at(graph_.input).shape));
        for (size_t index = 0; index < weights_.size(); ++index)
            constants_[graph_.weights[index].name] = weights_[index];
    }

    std::shared_ptr<const LayeredModel> run() {
        std::map<std::string, const Node*> lastReader;
        for (const Node& node : graph_.nodes)
            for (const std::string& input : node.inputs)
                lastReader[input] = &node;
        for (const Node& node : graph_.nodes) {
            translate(node);
            for (const std::string& input : node.inputs)
                if (lastReader.at(input) == &node)
                    forms_.erase(input);
        }
        const std::string& output = graph_.outputs.front();
        model_->setLogits(forms_.contains(output) ? forms_.at(output)
                                                  : AffineForm::ofConstant(*constants_.at(output)));
        return model_;
    }

private:
    void translate(const Node& node) {
        const Operand& output = shapes_.at(node.output);
        if (!output.varies) {
            std::vector<Tensor> inputs;
            inputs.reserve(node.inputs.size());
            for (const std::string& input : node.inputs)
                inputs.push_back(*constants_.at(input));
            constants_[node.output] = std::make_shared<const Tensor>(evaluateNode(node, inputs));
            return;
        }
        RuleContext context{*model_, node, output.shape};
        for (const std::string& input : node.inputs) {
            const bool varies = forms_.contains(input);
            context.constants.push_back(varies ? nullptr : constants_.at(input).get());
            context.forms.push_back(varies ? &forms_.at(input) : nullptr);
        }
        forms_.emplace(node.output, allBoundRules().at(node.op)(context));
    }

    Graph graph_;
    WeightSet weights_;
    ShapeTable shapes_;
    std::shared_ptr<LayeredModel> model_;
    std::map<std::string, TensorPtr> constants_;
    std::map<std::string, AffineForm> forms_;
};

} // namespace

AffineForm RuleContext::form(size_t input) const {
    return forms[input] != nullptr ? *forms[input] : AffineForm::ofConstant(constant(input));
}

AffineForm RuleContext::simpleForm(size_t input) const {
    const AffineForm own = form(input);
    return own.isSimple() ? own : model.apply(LayeredModel::Function::Identity, own);
}

const Tensor& RuleContext::constant(size_t input) const {
    const Tensor* tensor = constants[input];
    if (tensor == nullptr)
        refuse(
            "There is no bound for the model's op {} where its input {} depends on the sample, as in \"{}\".",
            node.op, input + 1, node.output);
    return *tensor;
}

Tensor evaluateNode(const Node& node, const std::vector<Tensor>& inputs) {
    // A plan's output has to depend on its input, so a zero is added to the node's.
    const Node sum{.op = "Add", .inputs = {node.output, "(zero)"}, .output = "(sum)"};
    Graph graph{.input = "(zero)", .inputShape = {1}, .nodes = {node, sum}, .outputs = {sum.output}};
    WeightSet weights;
    for (size_t place = 0; place < inputs.size(); ++place) {
        const std::string name = fmt::format("(input {})", place);
        graph.nodes.front().inputs[place] = name;
        graph.weights.push_back({name, inputs[place].shape});
        weights.push_back(std::make_shared<const Tensor>(inputs[place]));
    }
    const ThreadScope scope(1);
    const std::shared_ptr<const Plan> plan = compile(graph, {});
    Executor executor(plan, plan->bind(weights));
    executor.input().front() = 0;
    executor.forward();
    const std::span<const float> values = executor.output(0);
    return {inferShapes(graph, 1).at(node.output).shape, {values.begin(), values.end()}};
}

std::shared_ptr<const LayeredModel> layerModel(const Classifier& classifier, size_t head) {
    return Translation(classifier, head).run();
}

} // namespace jostle
