#include "formats/tensorflow/variables.h"

#include <set>

namespace jostle::tensorflow {
namespace {

/// When tf.saved_model.save is given a model of Keras 3, it restores a copy of each variable, and the model
/// reads the original that this copy is initialised from.
void addOriginalsOfCopies(const NodeTable& nodes, std::map<std::string, std::string>& keys) {
    for (const NodeDef& node : nodes.graph().node()) {
        if (node.op() != "AssignVariableOp" || node.input_size() < 2 || !keys.contains(node.input(0)))
            continue;
        const NodeDef* read = nodes.find(node.input(1));
        if (read != nullptr && read->op() == "ReadVariableOp" && read->input_size() > 0)
            keys.emplace(read->input(0), keys.at(node.input(0)));
    }
}

/// The checkpoint's key for each variable, as the saver that wrote it has them. A graph may have other
/// savers.
std::map<std::string, std::string> restoredKeys(const MetaGraphDef& meta) {
    NodeTable nodes(meta.graph_def());
    std::map<std::string, std::string> keys;
    std::set<std::string> seen;
    for (std::vector<std::string> waiting{meta.saver_def().restore_op_name()}; !waiting.empty();) {
        const NodeDef* found = nodes.find(Port(waiting.back()).node);
        waiting.pop_back();
        if (found == nullptr || !seen.insert(found->name()).second)
            continue;
        const NodeDef& node = *found;
        if (node.op() == "NoOp")
            waiting.insert(waiting.end(), node.input().begin(), node.input().end());
        // TensorFlow 2 restores in a function, all of whose nodes run.
        if (node.op().ends_with("PartitionedCall")) {
            const size_t known = nodes.expanded().size();
            nodes.expand(node.name(), attribute(node, "f").func().name(), dataInputs(node));
            for (size_t index = known; index < nodes.expanded().size(); ++index)
                waiting.push_back(nodes.expanded()[index].name());
        }
        if ((node.op() != "Assign" && node.op() != "AssignVariableOp") || node.input_size() < 2)
            continue;
        Port port(node.input(1));
        if (const NodeDef* between = nodes.find(port.node);
            between != nullptr && between->op() == "Identity" && between->input_size() > 0)
            port = Port(between->input(0));
        const NodeDef* restore = nodes.find(port.node);
        const NodeDef* names = restore != nullptr && restore->op() == "RestoreV2" && restore->input_size() > 1
                                   ? nodes.find(Port(restore->input(1)).node)
                                   : nullptr;
        if (names != nullptr &&
            port.index < static_cast<size_t>(attribute(*names, "value").tensor().string_val_size()))
            keys.emplace(Port(node.input(0)).node,
                         attribute(*names, "value").tensor().string_val(static_cast<int>(port.index)));
    }
    if (!nodes.expanded().empty())
        addOriginalsOfCopies(nodes, keys);
    return keys;
}

} // namespace

ModelFile lowerWithVariables(const MetaGraphDef& meta, const Bundle& bundle, const ReadOptions& options,
                             const std::vector<StatedOutput>& stated) {
    const std::map<std::string, std::string> keys = restoredKeys(meta);
    const auto keyOf = [&](const std::string& node) { return keys.contains(node) ? keys.at(node) : node; };
    const auto valueOf = [&](const std::string& node) {
        return bundle.entries().contains(keyOf(node)) ? std::optional(bundle.read(keyOf(node)))
                                                      : std::nullopt;
    };
    ModelFile model = lower(meta.graph_def(), valueOf, options, stated);
    model.dataFiles = bundle.files();
    // This entry is no variable. It describes the Python objects that TensorFlow 2 saved.
    std::set<std::string> used{"_CHECKPOINTABLE_OBJECT_GRAPH"};
    for (const WeightInfo& weight : model.graph.weights)
        used.insert(keyOf(weight.name));
    for (const auto& [key, entry] : bundle.entries())
        if (!used.contains(key))
            model.ignored.push_back(key.substr(0, key.find("/.ATTRIBUTES/VARIABLE_VALUE")));
    return model;
}

} // namespace jostle::tensorflow
