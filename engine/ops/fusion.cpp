#include "ops/fusion.h"

#include "ops/functions.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jostle {
namespace {

class Fuser {
public:
    Fuser(const Graph& graph, const ShapeTable& shapes, const std::string& kept) : shapes_(shapes) {
        ++readers_[kept];
        for (const std::string& output : graph.outputs)
            ++readers_[output];
        for (const Node& node : graph.nodes)
            for (const std::string& input : node.inputs)
                ++readers_[input];
    }

    void add(Node node, bool apart) {
        mergeGatedActivation(node);
        mergePadding(node);
        if (apart || !mergeIntoLayer(node))
            place({.node = node, .output = node.output});
    }

    std::vector<FusedNode> finish() {
        std::erase_if(fused_, [](const FusedNode& each) { return each.output.empty(); });
        return std::move(fused_);
    }

private:
    void place(FusedNode node) {
        producers_[node.output] = fused_.size();
        fused_.push_back(std::move(node));
    }

    /// Takes a node out of the list. That leaves an empty entry, which `finish` removes.
    static FusedNode take(FusedNode& node) {
        FusedNode taken = std::move(node);
        node = {};
        return taken;
    }

    /// The node that computes `value`, if nothing but the current node reads it.
    FusedNode* soleProducer(const std::string& value) {
        const auto found = producers_.find(value);
        return found != producers_.end() && readers_[value] == 1 ? &fused_[found->second] : nullptr;
    }

    /// Exporters spell swish as x · sigmoid(x), and hard swish as x · hardsigmoid(x). This makes one node of
    /// each.
    void mergeGatedActivation(Node& node) {
        if (node.op != "Mul")
            return;
        for (size_t side = 0; side < 2; ++side) {
            FusedNode* gate = soleProducer(node.inputs[side]);
            const std::string data = node.inputs[1 - side];
            if (gate == nullptr || gate->node.inputs != std::vector{data})
                continue;
            const bool hard = gate->node.op == "HardSigmoid" &&
                              std::abs(gate->node.real("alpha") - 1.0F / 6) < 1e-7F &&
                              gate->node.real("beta", 0.5F) == 0.5F;
            if (hard || gate->node.op == "Sigmoid") {
                take(*gate);
                --readers_[data];
                node = {hard ? "HardSwish" : "Swish", {data}, node.output, {}};

                return;
            }
        }
    }

    void mergePadding(Node& node) {
        const LayerOp* layer = layerOf(node);
        if (layer == nullptr || !layer->takesPadding())
            return;
        FusedNode* before = soleProducer(node.inputs[0]);
        if (before == nullptr || before->node.op != "Pad" || before->node.real("value") != 0 ||
            node.text("auto_pad").starts_with("SAME"))
            return;
        const Shape extra = before->node.integers("pads");
        const Shape& kernel = shapes_.at(node.inputs[1]).shape;
        const size_t rank = kernel.size();
        if (extra[0] != 0 || extra[1] != 0 || extra[rank] != 0 || extra[rank + 1] != 0)
            return;
        Shape pads(2 * (rank - 2), 0);
        if (node.text("auto_pad") != "VALID")
            pads = node.integers("pads", pads);
        for (size_t axis = 2; axis < rank; ++axis) {
            pads[axis - 2] += extra[axis];
            pads[rank + axis - 4] += extra[rank + axis];
            // oneDNN's fast kernels want padding narrower than the window.
            if (std::max(pads[axis - 2], pads[rank + axis - 4]) >= kernel[axis])
                return;
        }
        node.attributes.erase("auto_pad");
        node.attributes["pads"] = pads;
        node.inputs[0] = take(*before).node.inputs[0];
    }

    bool takesEpilogue(const Node& node) const {
        const LayerOp* layer = layerOf(node);
        return layer != nullptr && layer->takesEpilogue(operandsOf(node, shapes_));
    }

    /// Whether `node`, whose first input comes from `layer`, only scales or shifts each channel.
    bool isAffine(const Node& node, const Node& layer) const {
        const size_t channelAxis = layerOf(layer)->channelAxis(shapes_.at(node.output).shape.size());
        return opOf(node).isChannelAffine(operandsOf(node, shapes_), channelAxis);
    }

    bool mergeFirstInput(const Node& node) {
        FusedNode* layer = soleProducer(node.inputs[0]);
        const Shape& shape = shapes_.at(node.output).shape;
        if (layer == nullptr || !takesEpilogue(layer->node) || layer->activation ||
            shape != shapes_.at(node.inputs[0]).shape)
            return false;
        if (const auto activation = functions::activationOf(node))
            layer->activation = activation;
        else if (layer->addend.empty() && isAffine(node, layer->node))
            layer->affine.push_back(node);
        else if (layer->addend.empty() && node.op == "Add" && shapes_.at(node.inputs[1]).shape == shape)
            layer->addend = node.inputs[1];
        else
            return false;
        // The layer moves down to where the merged node stood, after all that it now reads.
        FusedNode moved = take(*layer);
        moved.output = node.output;
        place(std::move(moved));
        return true;
    }

    bool mergeIntoLayer(Node node) {
        if (mergeFirstInput(node))
            return true;
        if (node.op != "Add" && node.op != "Mul")
            return false;
        std::swap(node.inputs[0], node.inputs[1]);
        return mergeFirstInput(node);
    }

    const ShapeTable& shapes_;
    std::map<std::string, int> readers_;
    std::map<std::string, size_t> producers_;
    std::vector<FusedNode> fused_;
};

} // namespace

std::vector<FusedNode> fuse(const Graph& graph, const ShapeTable& shapes, const std::string& kept,
                            const std::set<std::string>& apart) {
    Fuser fuser(graph, shapes, kept);
    for (const Node& node : graph.nodes)
        fuser.add(node, apart.contains(node.output));
    return fuser.finish();
}

} // namespace jostle
