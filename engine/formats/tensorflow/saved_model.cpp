#include "formats/tensorflow/saved_model.h"

#include "formats/tensorflow/variables.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>

namespace jostle::tensorflow {
namespace {

/// TensorFlow 1 may save further graphs, such as one for training.
const MetaGraphDef& servingGraphOf(const SavedModel& saved) {
    if (saved.meta_graphs().empty())
        refuse("It holds no graph: it may be damaged, or cut short.");
    for (const MetaGraphDef& meta : saved.meta_graphs())
        if (meta.meta_info_def().tags_size() == 1 && meta.meta_info_def().tags(0) == "serve")
            return meta;
    return saved.meta_graphs(0);
}

/// The inputs or the outputs of a signature that are numbers of the wanted kind, in the order of their names.
std::vector<StatedOutput>
tensorsOf(const google::protobuf::Map<std::string, SignatureDef::TensorInfo>& tensors,
          bool (*isWanted)(int type)) {
    std::vector<StatedOutput> found;
    for (const auto& entry : tensors)
        if (isWanted(entry.second.dtype()))
            found.push_back({entry.first, entry.second.name()});
    std::ranges::sort(found, naturalLess, &StatedOutput::name);
    return found;
}

/// Returns null if the graph has no signature, or if the user has chosen both of its ends.
const SignatureDef* servingSignatureOf(const MetaGraphDef& meta, const ReadOptions& options) {
    if (meta.signature_def().count("serving_default") > 0)
        return &meta.signature_def().at("serving_default");
    std::vector<std::string> names;
    // Names with two underscores are TensorFlow's own, such as that of the op which initialises tables.
    for (const auto& entry : meta.signature_def())
        if (!entry.first.starts_with("__"))
            names.push_back(entry.first);
    std::ranges::sort(names);
    if (names.size() > 1 && (options.input.empty() || options.outputs.empty()))
        refuse("It has several signatures ({}), and none is called serving_default. Name the ends of one "
               "(--input-node, --output-node), which saved_model_cli shows.",
               joinSome(names));
    return names.size() == 1 ? &meta.signature_def().at(names[0]) : nullptr;
}

} // namespace

bool isSavedModel(std::string_view start) {
    // It starts with its schema version of 1, which looks like an ONNX file's first field. But a message
    // follows that, where ONNX has a name.
    if (!start.starts_with("\x08\x01\x12"))
        return false;
    size_t at = 3;
    while (at < start.size() && (start[at] & 0x80) != 0)
        ++at;
    return at + 1 < start.size() && start[at + 1] == 0x0a;
}

ModelFile readSavedModel(const std::string& path, const ReadOptions& options) {
    const auto saved = parsed<SavedModel>(path);
    const MetaGraphDef& meta = servingGraphOf(saved);
    ReadOptions chosen = options;
    std::vector<StatedOutput> outputs;
    if (const SignatureDef* signature = servingSignatureOf(meta, options); signature != nullptr) {
        outputs = tensorsOf(signature->outputs(), isReal);
        // Further inputs may be switches or rates of dropout, among which the input is guessed as in any
        // graph.
        const auto inputs =
            tensorsOf(signature->inputs(), [](int type) { return type != DT_STRING && type != DT_BOOL; });
        if (options.input.empty() && inputs.size() == 1)
            chosen.input = inputs[0].node;
        if (options.input.empty() && inputs.empty())
            refuse("Its signature takes text or encoded files, and no numbers. Name the node that holds the "
                   "decoded "
                   "input (--input-node).");
    } else if (meta.graph_def().library().function_size() > 0 && options.outputs.empty()) {
        refuse("It has no signature, so it doesn't say what to compute. In Keras, model.export(\"FOLDER\") "
               "writes one.");
    }

    const std::filesystem::path stem = std::filesystem::path(path).parent_path() / "variables" / "variables";
    if (std::filesystem::exists(stem.string() + ".index")) {
        companionPath(path, "variables/variables.index"); // This refuses a link that leads out of the folder.
        return lowerWithVariables(meta, Bundle(stem.string()), chosen, outputs);
    }
    if (!meta.saver_def().restore_op_name().empty())
        refuse("Its weights are missing: there is no variables/variables.index beside it.");
    return lower(meta.graph_def(), {}, chosen, outputs);
}

} // namespace jostle::tensorflow
