#include "formats/onnx/reader.h"

#include "formats/consumption.h"
#include "formats/json.h"
#include "formats/onnx/importer.h"
#include "formats/onnx/scikit_learn.h"
#include "io/text.h"

#include <algorithm>
#include <ranges>

namespace jostle::onnxformat {
namespace {

constexpr int64_t oldestOpset = 7;
constexpr int64_t newestOpset = 26;

using Names = std::set<std::string, std::less<>>;

/// The probabilities that scikit-learn makes of a classifier's scores, or else those scores.
std::string normalisedScores(const Source& source, std::string scores) {
    for (const SourceNode& node : source.nodes)
        if (formats::isListed(node.op, "ai.onnx.ml.Normalizer Identity Cast") &&
            node.inputs == std::vector{scores})
            scores = node.output;
    return scores;
}

/// The scores behind an output that is a predicted class, or else the output itself.
std::string scoresBehind(const Source& source, const std::string& output) {
    static const Names passesOn = {"Identity", "Cast", "Reshape", "Squeeze", "Flatten"};
    std::string value = output;
    for (const SourceNode& node : std::views::reverse(source.nodes)) {
        if (node.output != value || node.inputs.empty())
            continue;
        if (node.op == "ArgMax" || node.op == "ai.onnx.ml.ZipMap")
            return node.inputs.front();
        if (node.op == linearClassifierOp)
            return normalisedScores(source, node.outputs.back());
        if (node.op == "ai.onnx.ml.ArrayFeatureExtractor")
            value = node.inputs.back();
        else if (passesOn.contains(node.op))
            value = node.inputs.front();
    }
    return output;
}

/// The values to compute. A predicted class gives way to an output that holds its scores.
std::vector<std::string> chooseOutputs(const Source& source, ModelFile& model) {
    std::vector<std::string> values;
    for (const std::string& output : source.outputs) {
        const std::string scores = scoresBehind(source, output);
        if (scores != output &&
            (std::ranges::count(source.outputs, scores) > 0 || std::ranges::count(values, scores) > 0))
            continue;
        values.push_back(scores);
        model.outputNames.push_back(output);
    }
    if (values.empty())
        refuse("It has no outputs.");
    return values;
}

/// A LinearClassifier has the labels of its classes. Labels that only count from 0 say nothing.
void noteClassLabels(const std::vector<const SourceNode*>& nodes, ModelFile& model) {
    const auto isClassifier = [](const SourceNode* node) { return node->op == linearClassifierOp; };
    if (std::ranges::count_if(nodes, isClassifier) != 1 || model.outputNames.size() != 1)
        return;
    const std::vector<std::string> labels = classLabelsOf(**std::ranges::find_if(nodes, isClassifier));
    for (size_t index = 0; index < labels.size(); ++index) {
        if (labels[index] != std::to_string(index)) {
            model.metadata.emplace(
                "jostle.classes",
                formats::Json(labels).dump(-1, ' ', false, formats::Json::error_handler_t::replace));
            return;
        }
    }
}

/// PyTorch guards attention against rows that are wholly masked, with Where(IsNaN(x), 0, x). A classifier has
/// none.
Source withoutNanGuards(Source source) {
    std::map<std::string, std::string> tested;
    for (SourceNode& node : source.nodes) {
        if (node.op == "IsNaN" && node.hasInput(0))
            tested[node.output] = node.inputs[0];
        if (node.op == "Where" && node.hasInput(2) && tested[node.inputs[0]] == node.inputs[2]) {
            node.op = "Identity";
            node.inputs = {node.inputs[2]};
        }
    }
    return source;
}

std::vector<const SourceNode*> nodesNeededBy(const Source& source, Names needed) {
    std::vector<const SourceNode*> nodes;
    for (const SourceNode& node : std::views::reverse(source.nodes)) {
        if (std::ranges::any_of(node.outputs, [&](const std::string& name) {
                return !name.empty() && needed.contains(name);
            })) {
            needed.insert(node.inputs.begin(), node.inputs.end());
            nodes.push_back(&node);
        }
    }
    std::ranges::reverse(nodes);
    return nodes;
}

void refuseOps(const Names& unsupported) {
    static const Names stepwise = {"And",
                                   "ArgMax",
                                   "ArgMin",
                                   "Ceil",
                                   "Equal",
                                   "Floor",
                                   "Greater",
                                   "GreaterOrEqual",
                                   "Less",
                                   "LessOrEqual",
                                   "NonMaxSuppression",
                                   "Not",
                                   "OneHot",
                                   "Or",

                                   "Sign",
                                   "ai.onnx.ml.TreeEnsembleClassifier",
                                   "ai.onnx.ml.TreeEnsembleRegressor"};
    std::vector<std::string> withoutGradient;
    std::vector<std::string> unknown;
    for (const std::string& op : unsupported) {
        if (stepwise.contains(op))
            withoutGradient.push_back(op);
        else
            unknown.push_back(op);
    }
    std::vector<std::string> sentences;
    if (!withoutGradient.empty())
        sentences.push_back(
            fmt::format("It has no gradient, because of these ops: {}.", join(withoutGradient)));
    if (!unknown.empty())
        sentences.push_back(fmt::format("It uses ops that Jostle doesn't support: {}.", join(unknown)));
    throw InputError(join(sentences, " "));
}

/// The nodes whose values depend on the input. Refuses, all at once, the ops that can't be handled.
std::vector<const SourceNode*> varyingNodes(const std::vector<const SourceNode*>& nodes,
                                            const std::string& input) {
    Names varying{input};
    Names unsupported;
    std::vector<const SourceNode*> result;
    for (const SourceNode* node : nodes) {
        // Some ops read only the shape or the type of an input, and those are fixed.
        ptrdiff_t looksAt = std::ssize(node->inputs);
        if (node->op == "Shape" || node->op == "Size")
            looksAt = 0;
        else if (node->op == "CastLike")
            looksAt = 1;
        const bool varies =
            std::any_of(node->inputs.begin(),
                        node->inputs.begin() + std::min<ptrdiff_t>(looksAt, std::ssize(node->inputs)),
                        [&](const std::string& name) { return !name.empty() && varying.contains(name); });
        if (!translations().contains(node->op) && (varies || !foldings().contains(node->op)))
            unsupported.insert(node->op);
        if (varies) {
            varying.insert(node->outputs.begin(), node->outputs.end());
            result.push_back(node);
        }
    }
    if (!unsupported.empty())
        refuseOps(unsupported);
    return result;
}

Shape fixedShape(const SourceInput& input, ImageSize size, ModelFile& model) {
    Shape shape = input.shape;
    if (!shape.empty() && shape[0] < 0)
        shape[0] = 1;
    // The hub's exporter leaves an image's channels open too. They are taken as three.
    if (shape.size() == 4 && std::ranges::count(shape, -1) == 3)
        shape[model.fromTensorFlow ? 3 : 1] = 3;
    if (shape.size() == 3 || shape.size() == 4) {
        const size_t heightAxis = shape.size() == 4 && (shape[1] == 1 || shape[1] == 3) ? 2 : 1;
        for (const auto& [axis, extent] :
             {std::pair(heightAxis, size.height), std::pair(heightAxis + 1, size.width)}) {
            if (shape[axis] < 0) {
                shape[axis] = extent;
                model.freeSize = true;
            }
        }
    }
    if (std::ranges::count(shape, -1) > 0)
        refuse("Its input \"{}\" leaves more than the batch, height and width open. Export it with a fixed "
               "shape.",
               input.name);
    return shape;
}

/// PyTorch stores equal tensors once, and names the others through Identity.
std::set<std::string> storedNamesAmong(const Source& source, const std::vector<WeightInfo>& weights) {
    std::set<std::string> stored = source.initializers;
    for (const SourceNode& node : source.nodes)
        if (node.op == "Identity" && node.hasInput(0) && stored.contains(node.inputs[0]))
            stored.insert(node.output);
    std::set<std::string> names;
    for (const WeightInfo& weight : weights)
        if (stored.contains(weight.name))
            names.insert(weight.name);
    return names;
}

/// Exporters store equal tensors once, and fresh layers have many. A file doesn't tell that from true
/// sharing.
void warnOfSharedTensors(const Source& source, const std::vector<const SourceNode*>& nodes,
                         ModelFile& model) {
    std::map<std::string, int> layers;
    for (const SourceNode* node : nodes) {
        const bool isLayer = formats::isListed(node->op, "Conv Gemm MatMul PRelu *Normalization");
        const bool isBiasOrScale = formats::isListed(node->op, "Add Mul");
        for (const std::string& input : node->inputs) {
            const auto stored = source.tensors.find(input);
            if (stored == source.tensors.end() || !std::holds_alternative<TensorPtr>(stored->second))
                continue;
            const Tensor& tensor = *std::get<TensorPtr>(stored->second);
            if (tensor.values.size() > 1 && (isLayer || (isBiasOrScale && tensor.shape.size() == 1)))
                ++layers[input];
        }
    }
    std::vector<std::string> shared;
    for (const auto& [name, count] : layers)
        if (count > 1)
            shared.push_back(name);
    if (!shared.empty())
        model.warnings.push_back(
            {"shared-tensors",
             fmt::format("Training and weight noise keep these tensors tied, since each serves two layers or "
                         "more: {}. If the exporter merged them only because they were equal, export without "
                         "optimising (in PyTorch, optimize=False).",
                         joinSome(shared))});
}

} // namespace

bool probe(std::string_view start) {
    // Writers put the IR version first: field 1, a small number, and then the tag of another field.
    return start.size() > 2 && start[0] == 0x08 && start[1] > 0 && start[1] < 64;
}

ModelFile read(const std::string& path, ImageSize size) {
    const Source source = withoutNanGuards(parseSource(path));
    if (source.inputs.size() != 1) {
        std::vector<std::string> names;
        names.reserve(source.inputs.size());
        for (const SourceInput& input : source.inputs)
            names.push_back(input.name);
        refuse("It takes {} ({}); Jostle works on models with one.", counted(names.size(), "input"),
               joinSome(names));
    }
    const SourceInput& input = source.inputs.front();
    const std::string producer = lowerCase(source.producer);
    ModelFile model{.metadata = source.metadata,
                    .takesBytes = isByteType(input.type),
                    .takesSignedBytes = isSignedByteType(input.type),
                    .fromTensorFlow = producer.starts_with("tf") || producer.starts_with("keras") ||
                                      source.metadata.contains(tensorFlowKey)};

    model.dataFiles.assign(source.dataFiles.begin(), source.dataFiles.end());
    const std::vector<std::string> outputs = chooseOutputs(source, model);
    const auto nodes = varyingNodes(nodesNeededBy(source, {outputs.begin(), outputs.end()}), input.name);
    if (source.opset == 0)
        refuse("It doesn't say which opset it uses: it may be damaged, or cut short.");
    if (source.opset < oldestOpset)
        refuse("It uses opset {}, and Jostle reads {} and later. onnx.version_converter can upgrade it.",
               source.opset, oldestOpset);
    if (source.opset > newestOpset)
        model.warnings.push_back(
            {"newer-opset", fmt::format("The model uses opset {}, and is read by the rules of opset {}.",
                                        source.opset, newestOpset)});

    Importer importer(source, input.name, fixedShape(input, size, model));
    for (const SourceNode* node : nodes)
        importer.import(*node);
    for (const std::string& output : outputs) {
        const std::string value = importer.operand(output);
        importer.graph.outputs.push_back(value);
    }
    model.graph = std::move(importer.graph);
    model.weights = std::move(importer.weights);
    pruneUnused(model.graph, model.weights);
    model.tensorNames = storedNamesAmong(source, model.graph.weights);
    append(model.warnings, importer.warnings);
    noteClassLabels(nodes, model);
    // Jostle's own files share only the tensors that their source shared.
    if (producer != "jostle")
        warnOfSharedTensors(source, nodes, model);
    warnOfRounding(model);
    return model;
}

void warnOfRounding(ModelFile& model) {
    if (std::ranges::count(model.graph.nodes, "Round", &Node::op) > 0)
        model.warnings.push_back({"straight-through",
                                  "The model is quantised. Its rounding is kept, and gradients pass straight "
                                  "through it, so they are approximate."});
}

std::vector<std::string> supportedOps() {
    std::vector<std::string> names;
    for (const auto& [name, translation] : translations())
        names.push_back(name);
    return names;
}

} // namespace jostle::onnxformat
