#include "figures/model_diagram.h"

#include "figures/theme.h"
#include "ops/op.h"

#include <algorithm>
#include <set>

namespace jostle {
namespace {

/// Returns "conv1" for "conv1.weight".
QString layerNameOf(const std::string& tensor) {
    const size_t separator = tensor.find_last_of("./");
    return qt(separator == 0 ? tensor : tensor.substr(0, separator));
}

class DiagramMaker {
public:
    explicit DiagramMaker(const Network& network)
        : network_(network), graph_(network.graph()), shapes_(inferShapes(graph_, 1)) {
        for (size_t index = 0; index < graph_.weights.size(); ++index) {
            const WeightInfo& weight = graph_.weights[index];
            const bool isConstant = weight.role == Role::Other && elementCount(weight.shape) == 1;
            if (!isConstant && weight.role != Role::Statistic)
                tensorsIn_[weight.name] = {index};
        }
        for (const Node& node : graph_.nodes)
            for (const std::string& input : std::set(node.inputs.begin(), node.inputs.end()))
                ++readers_[input];
        for (const std::string& output : graph_.outputs)
            ++readers_[output];
    }

    ModelDiagram make() {
        add({.ops = {"Input"}, .shape = shapes_.at(graph_.input).shape, .isEnd = true}, graph_.input);
        for (const Node& node : graph_.nodes)
            take(node);
        for (size_t head = 0; head < graph_.outputs.size(); ++head) {
            const std::string& output = graph_.outputs[head];
            if (boxOf_.contains(output))
                diagram_.boxes.push_back({.ops = {"Head " + qt(network_.heads().at(head).name)},
                                          .shape = shapes_.at(output).shape,
                                          .inputs = {boxOf_.at(output)},
                                          .isEnd = true});
        }
        return std::move(diagram_);
    }

private:
    using Box = ModelDiagram::Box;

    void add(Box box, const std::string& output) {
        boxOf_[output] = diagram_.boxes.size();
        diagram_.boxes.push_back(std::move(box));
    }

    void take(const Node& node) {
        std::set<size_t> tensors;
        std::set<std::string> data;
        for (const std::string& input : node.inputs) {
            if (boxOf_.contains(input))
                data.insert(input);
            else
                tensors.insert(tensorsIn_[input].begin(), tensorsIn_[input].end());
        }
        // A node that only prepares weights has no box. Its tensors count for the layer that uses them.
        if (data.empty()) {
            tensorsIn_[node.output] = tensors;
            return;
        }

        Box box{.ops = {qt(node.op)},
                .shape = shapes_.at(node.output).shape,
                .tensors = {tensors.begin(), tensors.end()}};
        for (const std::string& input : data)
            box.inputs.push_back(boxOf_.at(input));
        std::ranges::sort(box.inputs);
        if (data.size() == 2 && tensors.empty())
            foldDetour(box, data);
        if (data.size() == 1 && readers_.at(*data.begin()) == 1 &&
            joins(box, diagram_.boxes[box.inputs.front()])) {
            Box& earlier = diagram_.boxes[box.inputs.front()];
            earlier.ops << box.ops;
            earlier.shape = box.shape;
            earlier.tensors.insert(earlier.tensors.end(), tensors.begin(), tensors.end());
            boxOf_[node.output] = box.inputs.front();
            return;
        }
        for (const size_t tensor : tensors)
            if (graph_.weights[tensor].role == Role::Kernel)
                box.kernels.push_back(tensor);
        if (!tensors.empty())
            box.name = layerNameOf(
                graph_.weights[box.kernels.empty() ? box.tensors.front() : box.kernels.front()].name);
        add(std::move(box), node.output);
    }

    /// A layer norm or a GELU is spelled as weightless ops that leave a value and meet it again. If the
    /// newest box is such a detour that ends in `box`, it becomes part of `box`, which then reads that value
    /// alone.
    void foldDetour(Box& box, std::set<std::string>& data) {
        const Box& detour = diagram_.boxes.back();
        if (box.inputs.back() != diagram_.boxes.size() - 1 || !detour.tensors.empty() ||
            detour.inputs != std::vector{box.inputs.front()})
            return;
        const auto end = std::ranges::find_if(
            data, [&](const std::string& value) { return boxOf_.at(value) == box.inputs.back(); });
        if (readers_.at(*end) != 1)
            return;
        box.ops = detour.ops + box.ops;
        box.inputs.pop_back();
        diagram_.boxes.pop_back();
        data.erase(end);
        --readers_.at(*data.begin());
    }

    /// Weightless ops in a row share a box. A layer takes in its bias and its activation.
    bool joins(const Box& later, const Box& earlier) const {
        if (earlier.isEnd)
            return false;
        if (earlier.tensors.empty())
            return later.tensors.empty();
        const auto isBias = [this](size_t tensor) { return graph_.weights[tensor].role == Role::Bias; };
        return later.shape == earlier.shape && std::ranges::all_of(later.tensors, isBias);
    }

    const Network& network_;
    const Graph& graph_;
    ShapeTable shapes_;
    std::map<std::string, std::set<size_t>> tensorsIn_;
    std::map<std::string, int> readers_;
    std::map<std::string, size_t> boxOf_;
    ModelDiagram diagram_;
};

} // namespace

ModelDiagram diagramOf(const Network& network) {
    return DiagramMaker(network).make();
}

} // namespace jostle
