#include "formats/tensorflow/ends.h"

#include "io/text.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

namespace jostle::tensorflow {
namespace {

using NameSet = std::set<std::string>;
using NodeTest = std::function<bool(const NodeDef&)>;

bool isLayer(const NodeDef& node) {
    static const NameSet layers = {"MatMul",
                                   "BatchMatMul",
                                   "BatchMatMulV2",
                                   "Conv2D",
                                   "DepthwiseConv2dNative",
                                   "_FusedMatMul",
                                   "_FusedConv2D",
                                   "FusedDepthwiseConv2dNative",
                                   "PartitionedCall",
                                   "StatefulPartitionedCall"};
    return layers.contains(node.op());
}

bool isFed(const NodeDef& node) {
    return node.op() == "Placeholder" || node.op() == "PlaceholderWithDefault" ||
           node.op().starts_with("IteratorGetNext") || node.op().starts_with("QueueDequeue");
}

/// Who reads each node's values, leaving out the backward pass and those who only want the shape.
class Readers {
public:
    explicit Readers(const NodeTable& nodes) {
        for (const NodeDef& node : nodes.graph().node())
            if (!matchesGlob("*gradients*/*", node.name()) && node.op() != "Shape")
                for (const std::string& input : dataInputs(node))
                    readers_[Port(input).node].push_back(&node);
    }

    const std::vector<const NodeDef*>& of(const std::string& name) const {
        static const std::vector<const NodeDef*> none;
        return readers_.contains(name) ? readers_.at(name) : none;
    }

    /// The nodes that follow from `start` through nodes that pass, nearest first.
    std::vector<const NodeDef*> after(const std::string& start, const NodeTest& passes = {}) const {
        std::vector<const NodeDef*> found;
        NameSet seen{start};
        for (size_t next = 0; next <= found.size(); ++next)
            for (const NodeDef* reader : of(next == 0 ? start : found[next - 1]->name()))
                if ((!passes || passes(*reader)) && seen.insert(reader->name()).second)
                    found.push_back(reader);
        return found;
    }

private:
    std::map<std::string, std::vector<const NodeDef*>> readers_;
};

/// The variable or constant behind a layer's kernel.
std::string kernelOf(const NodeTable& nodes, const NodeDef& layer) {
    const NodeDef* node = layer.input_size() > 1 ? nodes.find(Port(layer.input(1)).node) : &layer;
    for (int hops = 0; hops < 8 && node != nullptr && node->input_size() > 0 &&
                       (node->op() == "Identity" || node->op() == "ReadVariableOp");
         ++hops)
        node = nodes.find(Port(node->input(0)).node);
    return node == nullptr ? layer.name() : node->name();
}

std::vector<std::string> rankScores(const Readers& readers, const NodeDef& layer, const NameSet& labelled) {
    static const NameSet keepScores = {"Add",
                                       "AddV2",
                                       "BiasAdd",
                                       "Sub",
                                       "Mul",
                                       "RealDiv",
                                       "Identity",
                                       "IdentityN",
                                       "Reshape",
                                       "Squeeze",
                                       "Cast",
                                       "Relu",
                                       "Relu6",
                                       "Tanh",
                                       "Mean",
                                       "Max",
                                       "AvgPool",
                                       "MaxPool",
                                       "FusedBatchNorm",
                                       "FusedBatchNormV2",
                                       "FusedBatchNormV3",
                                       "Switch",
                                       "Merge",
                                       "If",
                                       "StatelessIf",
                                       "Softmax",
                                       "LogSoftmax",
                                       "Sigmoid",
                                       "Transpose",
                                       "SelectV2",
                                       "LeakyRelu",
                                       "Elu",
                                       "Selu",
                                       "Softplus",
                                       "Softsign",
                                       "Maximum",
                                       "Minimum",
                                       "Div",
                                       "Neg",
                                       "Sum",
                                       "AddN",
                                       "ConcatV2"};
    static const NameSet endings = {"Softmax", "LogSoftmax", "Sigmoid"};
    std::vector<const NodeDef*> chain = readers.after(layer.name(), [&](const NodeDef& node) {
        return keepScores.contains(node.op()) && !labelled.contains(node.name());
    });
    std::ranges::reverse(chain);
    chain.push_back(&layer);
    // A loss or a prediction reads the scores. Failing all else, they are the deepest.
    std::ranges::stable_sort(chain, std::greater(), [&](const NodeDef* node) {
        const bool isJudged = std::ranges::any_of(readers.of(node->name()), [&](const NodeDef* reader) {
            return reader->op() == "ArgMax" || reader->op().starts_with("TopK") ||
                   labelled.contains(reader->name());
        });
        if (endings.contains(node->op()))
            return 2;
        return isJudged ? 1 : 0;
    });
    std::vector<std::string> names;
    names.reserve(chain.size());
    for (const NodeDef* node : chain)
        names.push_back(node->name());
    return names;
}

} // namespace

std::vector<std::string> possibleInputs(const NodeTable& nodes) {
    const Readers readers(nodes);
    std::multimap<std::pair<ptrdiff_t, bool>, std::string, std::greater<>> byReach;
    for (const NodeDef& node : nodes.graph().node()) {
        const AttrValue& shape = attribute(node, "shape");
        const bool isSwitch = attribute(node, "dtype").type() == DT_BOOL ||
                              (shape.has_shape() && !shape.shape().unknown_rank() &&
                               shape.shape().dim_size() == 0 && node.op() == "PlaceholderWithDefault");
        if (!isFed(node) || isSwitch)
            continue;
        // A dropout rate on the input reaches as many layers, but has no shape.
        const std::pair reach(std::ranges::count_if(readers.after(node.name()),
                                                    [](const NodeDef* each) { return isLayer(*each); }),
                              shape.shape().dim_size() > 1);
        if (reach.first > 0)
            byReach.emplace(reach, node.name());
    }
    std::vector<std::string> names;
    names.reserve(byReach.size());
    for (const auto& [reach, name] : byReach)
        names.push_back(name);
    return names;
}

std::string guessInput(const NodeTable& nodes) {
    const std::vector<std::string> names = possibleInputs(nodes);
    if (names.empty())
        refuse("No placeholder leads to a convolution or a dense layer. Name the input (--input-node).");
    return names.front();
}

Shape shapeOfInput(const NodeTable& nodes, const std::string& input) {
    const Port port(input);
    const NodeDef& node = *nodes.find(port.node);
    if (Shape shape = extentsOf(attribute(node, "shape").shape()); isFed(node) && !shape.empty())
        return shape;
    for (const char* name : {"output_shapes", "_output_shapes"})
        if (const auto& shapes = attribute(node, name).list().shape();
            port.index < static_cast<size_t>(shapes.size()) &&
            shapes[static_cast<int>(port.index)].dim_size() > 0)
            return extentsOf(shapes[static_cast<int>(port.index)]);
    // If no shape is stated, it follows from the first layer or reshape that reads the input.
    for (const NodeDef* reader : Readers(nodes).after(port.node)) {
        const NodeDef* second = nodes.find(kernelOf(nodes, *reader));
        if (second == nullptr || (!isLayer(*reader) && reader->op() != "Reshape"))
            continue;
        const TensorProto& value = attribute(*second, "value").tensor();
        if (reader->op() == "Reshape") {
            if (second->op() == "Const" && !isReal(value.dtype()))
                return std::get<onnxformat::Constant>(storedOf(value)).integers();
            break;
        }
        const Shape kernel =
            extentsOf(second->op() == "Const" ? value.tensor_shape() : attribute(*second, "shape").shape());
        if (kernel.size() == 2)
            return {-1, kernel[attribute(*reader, "transpose_b").b() ? 1 : 0]};
        if (kernel.size() == 4)
            return {-1, -1, -1, kernel[2]};
    }
    refuse("The shape of its input \"{}\" is stated nowhere. Save the graph with a shape for it.", input);
}

std::vector<std::vector<Tower>> guessOutputs(const NodeTable& nodes, const std::string& input) {
    const Readers readers(nodes);
    const auto leadsToLayer = [&](const std::string& name) {
        return std::ranges::any_of(readers.after(name), [](const NodeDef* each) { return isLayer(*each); });
    };
    NameSet labelled;
    for (const NodeDef& node : nodes.graph().node())
        if (isFed(node) && node.name() != Port(input).node && attribute(node, "dtype").type() != DT_BOOL &&
            !leadsToLayer(node.name()))
            for (const NodeDef* later : readers.after(node.name()))
                labelled.insert(later->name());
    // An iterator gives the labels too.
    for (const NodeDef* reader : readers.of(Port(input).node)) {
        if (std::ranges::none_of(dataInputs(*reader), [&](const std::string& name) {
                return Port(name).node == Port(input).node && Port(name).index != Port(input).index;
            }))
            continue;
        labelled.insert(reader->name());
        for (const NodeDef* later : readers.after(reader->name()))
            labelled.insert(later->name());
    }
    std::vector<const NodeDef*> layers = readers.after(Port(input).node);
    std::erase_if(layers,
                  [&](const NodeDef* node) { return !isLayer(*node) || labelled.contains(node->name()); });
    std::erase_if(layers, [&](const NodeDef* node) {
        return std::ranges::any_of(readers.after(node->name()), [&](const NodeDef* each) {
            return isLayer(*each) && !labelled.contains(each->name());
        });
    });

    // Towers for training and for testing share their kernels, and are one head.
    std::vector<std::vector<Tower>> heads;
    std::map<std::string, size_t> byKernel;
    const auto isEnding = [&](const std::string& name) {
        const NodeDef* node = nodes.find(name);
        return node != nullptr && (node->op().ends_with("oftmax") || node->op() == "Sigmoid");
    };
    for (const NodeDef* layer : layers) {
        std::vector<std::string> ranked = rankScores(readers, *layer, labelled);
        const auto [entry, isNew] = byKernel.emplace(kernelOf(nodes, *layer), heads.size());
        if (isNew)
            heads.emplace_back();
        std::vector<Tower>& towers = heads[entry->second];
        const bool leads = !isNew && isEnding(ranked.front()) && !isEnding(towers.front().front());
        towers.insert(leads ? towers.begin() : towers.end(), std::move(ranked));
    }
    if (heads.empty())
        refuse("No convolution or dense layer follows \"{}\". Name the output (--output-node).", input);
    std::ranges::stable_partition(
        heads, [](const auto& head) { return !matchesGlob("*aux*", lowerCase(head.front().front())); });
    return heads;
}

} // namespace jostle::tensorflow
