#pragma once

#include "core/error.h"
#include "formats/model_file.h"
#include "formats/onnx/source.h"
#include "io/files.h"

#include <tensorflow_subset.pb.h>

#include <deque>
#include <functional>

namespace jostle::tensorflow {

using onnxformat::Stored;

/// One output of a node, from "name", "name:1" or "^name".
struct Port {
    explicit Port(std::string_view text);

    std::string node;
    size_t index = 0;
    bool isControl = false;
};

/// A graph's nodes by name. Calls of functions are expanded as they are met.
class NodeTable {
public:
    /// `graph` must outlive the table.
    explicit NodeTable(const GraphDef& graph);

    const GraphDef& graph() const { return graph_; }
    /// The nodes that `expand` has added, in that order.
    const std::deque<NodeDef>& expanded() const { return expanded_; }

    /// Returns null if no node has this name.
    const NodeDef* find(const std::string& name) const;
    /// Adds the nodes of a call, named after `caller`, and returns its results.
    std::vector<std::string> expand(const std::string& caller, const std::string& function,
                                    const std::vector<std::string>& arguments);

private:
    const GraphDef& graph_;
    std::map<std::string, const NodeDef*> nodes_;
    std::deque<NodeDef> expanded_;
};

template <class Message>
Message parsed(const std::string& path) {
    Message message;
#if __has_include(<google/protobuf/stubs/logging.h>) // Until protobuf 22.
    const google::protobuf::LogSilencer quiet;
#endif
    if (!message.ParseFromString(readFile(path)))
        refuse("{} is not a whole TensorFlow graph: it may be damaged, or cut short.", fileName(path));
    return message;
}

/// Returns an empty value if the node doesn't have this attribute.
const AttrValue& attribute(const NodeDef& node, const std::string& name);
std::vector<std::string> dataInputs(const NodeDef& node);
Shape extentsOf(const TensorShapeProto& shape);
bool isReal(int type);

/// Reads packed values of one of TensorFlow's types.
Stored unpackTensor(int type, const Shape& shape, std::string_view bytes);
Stored storedOf(const TensorProto& tensor);

/// Looks up the value of a variable, or of a constant that the graph itself doesn't hold.
using ValueFinder = std::function<std::optional<Stored>(const std::string& node)>;

/// An output that the file itself names.
struct StatedOutput {
    std::string name;
    std::string node;
};

/// Cuts a graph down to the path from its input to its scores.
ModelFile lower(const GraphDef& graph, const ValueFinder& values, const ReadOptions& options,
                const std::vector<StatedOutput>& stated = {});

} // namespace jostle::tensorflow
