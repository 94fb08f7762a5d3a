#include "model/model_outputs.h"

#include "core/random.h"
#include "io/text.h"
#include "ops/compile.h"
#include "ops/op.h"
#include "runtime/executor.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

namespace jostle {
namespace {

bool keepsScores(const Node& node) {
    // Keras clips probabilities just short of 0 and 1, to keep their logarithm finite.
    const bool guardsLogarithm =
        node.op == "Clip" && node.real("min") <= 1e-5F && node.real("max", 1) >= 1 - 1e-5F;
    return guardsLogarithm || node.op == "Reshape" || node.op == "Transpose" || node.op == "Identity" ||
           node.op == "Dropout";
}

bool isScalarArithmetic(const Node& node, const ShapeTable& shapes) {
    const bool binary = node.op == "Add" || node.op == "Sub" || node.op == "Mul" || node.op == "Div";
    return node.op == "Clip" ||
           (binary && !shapes.at(node.inputs[1]).varies && shapes.at(node.inputs[1]).shape.empty());
}

/// The node that makes a value, looking through those that leave scores as they are. It is null for a weight.
const Node* makerOf(const Graph& graph, std::string value) {
    for (const Node& node : std::views::reverse(graph.nodes)) {
        if (node.output != value)
            continue;
        if (!keepsScores(node))
            return &node;
        value = node.inputs[0];
    }
    return nullptr;
}

bool isOne(const ModelFile& file, const std::string& name) {
    const auto found = std::ranges::find(file.graph.weights, name, &WeightInfo::name);
    return found != file.graph.weights.end() &&
           file.weights[static_cast<size_t>(found - file.graph.weights.begin())]->values == std::vector{1.0F};
}

/// Takes off the sigmoids of an output that joins several, or that joins one with its complement as [1 − p,
/// p]. Their logarithm would not do, since it has no gradient where p rounds to 1.
Head::Ending takeOffJoinedSigmoids(ModelFile& file, const ShapeTable& shapes, std::string& output) {
    Graph& graph = file.graph;
    const Node* join = makerOf(graph, output);
    if (join == nullptr || join->op != "Concat")
        return Head::Ending::None;
    std::vector<Node> added;
    Node logits{"Concat", {}, output + " (logits)", join->attributes};
    std::set<const Node*> sigmoids;
    size_t complements = 0;
    for (const std::string& part : join->inputs) {
        const Node* maker = makerOf(graph, part);
        const bool isComplement = maker != nullptr && maker->op == "Sub" && isOne(file, maker->inputs[0]);
        if (isComplement)
            maker = makerOf(graph, maker->inputs[1]);
        if (maker == nullptr || maker->op != "Sigmoid")
            return Head::Ending::None;
        sigmoids.insert(maker);
        std::string logit = maker->inputs[0];
        const std::string name = fmt::format("{} (logit {})", output, logits.inputs.size());
        if (isComplement) {
            ++complements;
            added.push_back({"Sub", {logit, logit}, name + " as 0", {}});
            logit = added.back().output;
        }
        Shape shape = shapes.at(part).shape;
        if (shape.empty())
            return Head::Ending::None;
        shape[0] = -1;
        added.push_back({"Reshape", {logit}, name, {{"shape", shape}}});
        logits.inputs.push_back(name);
    }
    const bool isPair =
        complements == 1 && sigmoids.size() == 1 && elementCount(shapes.at(output).shape) == 2;
    if (complements > 0 && !isPair)
        return Head::Ending::None;
    output = logits.output;
    added.push_back(std::move(logits));
    graph.nodes.insert(graph.nodes.end(), added.begin(), added.end());
    return isPair ? Head::Ending::Softmax : Head::Ending::Sigmoid;
}

/// Whether the output is plainly the sum that a last layer makes, which saves running the model to find out.
bool comesFromALayer(const Graph& graph, const std::string& output) {
    const Node* maker = makerOf(graph, output);
    if (maker != nullptr && maker->op == "Add")
        maker = makerOf(graph, maker->inputs[0]);
    return maker != nullptr && layerOf(*maker) != nullptr &&
           std::ranges::none_of(maker->inputs, [&](const std::string& input) {
               const Node* before = makerOf(graph, input);
               return before != nullptr && before->op == "Softmax";
           });
}

bool hasScores(const Operand& output) {
    return output.varies &&
           std::ranges::count_if(output.shape, [](int64_t extent) { return extent > 1; }) <= 1;
}

/// Drops feature maps and constants from the outputs, provided that a classifier's scores remain.
void setAsideOtherOutputs(ModelFile& file, const ShapeTable& shapes) {
    std::vector<std::string> outputs;
    std::vector<std::string> names;
    std::vector<std::string> others;
    bool classifies = false;
    for (size_t index = 0; index < file.graph.outputs.size(); ++index) {
        const std::string& output = file.graph.outputs[index];
        const Operand& value = shapes.at(output);
        if (!hasScores(value)) {
            others.push_back(fmt::format("\"{}\" ({})", file.outputNames[index], describe(value.shape)));
            continue;
        }
        const Node* maker = makerOf(file.graph, output);
        classifies =
            classifies || elementCount(value.shape) > 1 || (maker != nullptr && maker->op == "Sigmoid");
        outputs.push_back(output);
        names.push_back(file.outputNames[index]);
    }
    if (others.empty() || !classifies)
        return;
    file.graph.outputs = outputs;
    file.outputNames = names;
    file.warnings.push_back(
        {"outputs-ignored", fmt::format("Set aside {} without one score for each class: {}.",
                                        counted(others.size(), "output"), joinSome(others))});
}

/// Whether a layer turns the value into another of the outputs.
bool feedsAnotherOutput(const Graph& graph, const std::string& value) {
    const Node* maker = makerOf(graph, value);
    std::set<std::string> reached{maker != nullptr ? maker->output : value};
    std::set<std::string> pastALayer;
    for (const Node& node : graph.nodes) {
        for (const std::string& input : node.inputs) {
            if (reached.contains(input))
                reached.insert(node.output);
            if (pastALayer.contains(input) || (reached.contains(input) && layerOf(node) != nullptr))
                pastALayer.insert(node.output);
        }
    }
    return std::ranges::any_of(graph.outputs,
                               [&](const std::string& output) { return pastALayer.contains(output); });
}

bool isNamedLike(const Head& head, std::initializer_list<std::string_view> words) {
    const std::string name = lowerCase(head.name);
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

void markEmbeddings(const Graph& graph, std::vector<Head>& heads) {
    for (size_t index = 0; index < heads.size() && heads.size() > 1; ++index) {
        Head& head = heads[index];
        const bool isOpen =
            head.ending == Head::Ending::None && head.width > 1 && !isNamedLike(head, {"logit", "score"});
        head.isEmbedding = isOpen && (isNamedLike(head, {"embed", "feature", "hidden", "latent", "pooler"}) ||
                                      feedsAnotherOutput(graph, graph.outputs[index]));
    }
    const bool leavesAHead = !std::ranges::all_of(heads, &Head::isEmbedding);
    for (Head& head : heads) {
        head.isEmbedding = head.isEmbedding && leavesAHead;
        if (head.isEmbedding)
            head.lossWeight = 0;
    }
}

/// Takes a final softmax or sigmoid off `output`, and says which it was.
Head::Ending takeOffEnding(const Graph& graph, const ShapeTable& shapes, std::string& output) {
    const int64_t width = elementCount(shapes.at(output).shape);
    std::string value = output;
    bool sawLog = false;
    // A quantised model scales, shifts and clips its probabilities only to round them.
    bool sawRounding = false;
    bool sawArithmetic = false;
    for (const Node& node : std::views::reverse(graph.nodes)) {
        if (node.output != value)
            continue;
        const bool softmax = node.op == "Softmax" || node.op == "LogSoftmax";
        if (sawArithmetic && !sawRounding && (softmax || node.op == "Sigmoid"))
            break;
        if ((softmax && width > 1 &&
             shapes.at(value).shape[static_cast<size_t>(node.integer("axis"))] == width) ||
            (node.op == "Sigmoid" && !sawLog)) {
            output = node.inputs[0];
            if (!softmax)
                return Head::Ending::Sigmoid;
            return sawLog || node.op == "LogSoftmax" ? Head::Ending::LogSoftmax : Head::Ending::Softmax;
        }
        if (node.op == "Log" && !sawLog)
            sawLog = true;
        else if (node.op == "Round")
            sawRounding = true;
        else if (!keepsScores(node) && isScalarArithmetic(node, shapes))
            sawArithmetic = true;
        else if (!keepsScores(node))
            break;
        value = node.inputs[0];
    }
    return Head::Ending::None;
}

Head makeHead(ModelFile& file, const ShapeTable& shapes, const std::string& name, std::string& output) {
    const Operand& scores = shapes.at(output);
    if (std::ranges::count_if(scores.shape, [](int64_t extent) { return extent > 1; }) > 1)
        refuse("It is not a classifier: its output \"{}\" has the shape {}, not one score for each class.",
               name, describe(scores.shape));
    if (!scores.varies)
        refuse("It is not a classifier: its output \"{}\" doesn't depend on the input.", name);
    Head head{.name = name, .width = static_cast<size_t>(elementCount(scores.shape))};
    head.ending = takeOffEnding(file.graph, shapes, output);
    // A softmax of probabilities keeps their order, but is so flat that an attack on it looks like a failure.
    while (head.ending != Head::Ending::None && head.width > 1) {
        const Head::Ending inner = takeOffEnding(file.graph, shapes, output);
        if (inner == Head::Ending::None)
            break;
        head.laterEndings.insert(head.laterEndings.begin(), std::exchange(head.ending, inner));
    }
    if (!head.laterEndings.empty() && head.ending != Head::Ending::LogSoftmax)
        file.warnings.push_back(
            {"stacked-endings",
             fmt::format("The head \"{}\" applies a softmax or a sigmoid to what are probabilities "
                         "already. Attacks, losses and probabilities use the logits ahead of both.",
                         name)});
    if (head.ending == Head::Ending::None)
        head.ending = takeOffJoinedSigmoids(file, shapes, output);
    if (head.ending == Head::Ending::Sigmoid)
        head.kind = Head::Kind::Sigmoid;
    else if (head.width == 1)
        head.kind = Head::Kind::Regression;
    else
        head.kind = Head::Kind::Softmax;
    head.classes = ClassNames::numbered(head.classCount());
    return head;
}

} // namespace

std::vector<Head> takeHeads(ModelFile& file) {
    const ShapeTable shapes = inferShapes(file.graph, 1);
    setAsideOtherOutputs(file, shapes);
    std::vector<Head> heads;
    heads.reserve(file.graph.outputs.size());
    for (size_t index = 0; index < file.graph.outputs.size(); ++index)
        heads.push_back(makeHead(file, shapes, file.outputNames[index], file.graph.outputs[index]));
    markEmbeddings(file.graph, heads);
    return heads;
}

void takeLogOfProbabilities(ModelFile& file, std::vector<Head>& heads) {
    Graph& graph = file.graph;
    std::vector<size_t> open;
    for (size_t index = 0; index < heads.size(); ++index)
        if (heads[index].ending == Head::Ending::None && heads[index].width > 1 &&
            !comesFromALayer(graph, graph.outputs[index]))
            open.push_back(index);
    const auto mayNormalise = [](const Node& node) {
        return node.op == "Softmax" || node.op == "Exp" || node.op == "Sigmoid" || node.op == "Div" ||
               node.op == "Sub";
    };
    if (open.empty() || std::ranges::none_of(graph.nodes, mayNormalise))
        return;
    const auto plan = compile(graph, {});
    Executor executor(plan, plan->bind(file.weights));
    RandomKey(0).fillSymmetric(executor.input());
    executor.forward();
    for (const size_t index : open) {
        const std::span<const float> scores = executor.output(index);
        const double sum = std::accumulate(scores.begin(), scores.end(), 0.0);
        const double whole = sum > 50 ? 100 : 1; // Some models give percentages.
        if (std::ranges::min(scores) < 0 || !(std::abs(sum / whole - 1) < 1e-4))
            continue;
        const std::string floored = fmt::format("{} (floored for head {})", graph.outputs[index], index);
        graph.nodes.push_back({"Clip", {graph.outputs[index]}, floored, {{"min", 1e-30F}}});
        graph.outputs[index] = floored + " (logarithm)";
        graph.nodes.push_back({"Log", {floored}, graph.outputs[index], {}});
        heads[index].ending = Head::Ending::Softmax;
        heads[index].outputScale = whole;
    }
}

} // namespace jostle
