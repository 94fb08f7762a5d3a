#include "formats/consumption.h"
#include "formats/keras/model.h"
#include "formats/readers.h"
#include "formats/tensorflow/graph_def.h"
#include "io/binary_numbers.h"
#include "io/text.h"

#include <google/protobuf/util/json_util.h>

// TensorFlow.js: model.json holds a Keras model or a TensorFlow graph, and lists the shards with its weights.
namespace jostle::formats {
namespace {

using Manifest = std::vector<std::pair<std::string, onnxformat::Stored>>;

void requireKnownKeys(const Json& entry) {
    const auto require = [&](const Json& object, std::string_view known) {
        for (const auto& item : object.items())
            if (!isListed(item.key(), known))
                refuse("Its weight \"{}\" has the key \"{}\", which is not supported.", textOf(entry, "name"),
                       item.key());
    };
    require(entry, "name shape dtype quantization group");
    require(member(entry, "quantization"), "dtype scale min original_dtype");
}

onnxformat::Stored takeWeight(const Json& entry, std::string_view& bytes) {
    requireKnownKeys(entry);
    static const std::map<std::string, NumberType> packings = {
        {"float32", NumberType::Float32}, {"float16", NumberType::Float16}, {"int32", NumberType::Int32},
        {"uint16", NumberType::UInt16},   {"uint8", NumberType::UInt8},     {"bool", NumberType::UInt8}};
    const Json& quantisation = member(entry, "quantization");
    const std::string type = textOf(entry, "dtype", "float32");
    const std::string packing = textOf(quantisation, "dtype", type);
    const auto shape = entry.at("shape").get<Shape>();
    if (!packings.contains(packing))
        refuse("Its weight \"{}\" is of type {}, which is not supported.", textOf(entry, "name"), packing);
    const size_t size = static_cast<size_t>(elementCount(shape)) * byteWidth(packings.at(packing));
    if (size > bytes.size())
        refuse("Its shards end before the weight \"{}\" does; one may be cut short.", textOf(entry, "name"));
    std::vector<double> values = unpackNumbers<double>(bytes.substr(0, size), packings.at(packing));
    bytes.remove_prefix(size);
    if (quantisation.contains("scale") || packing.starts_with("uint")) {
        const double scale = quantisation.at("scale");
        const double least = quantisation.at("min");
        for (double& value : values)
            value = type == "float32" ? value * scale + least : std::round(value * scale + least);
    }
    if (type != "float32")
        return onnxformat::Constant{shape, values, true};
    return std::make_shared<const Tensor>(Tensor{shape, {values.begin(), values.end()}});
}

Manifest readShards(const std::string& path, const Json& groups, ModelFile& files) {
    Manifest weights;
    for (const Json& group : groups) {
        std::string bytes;
        for (const Json& shard : group.at("paths"))
            bytes += readCompanion(path, shard, files);
        std::string_view rest = bytes;
        for (const Json& entry : group.at("weights"))
            weights.emplace_back(entry.at("name"), takeWeight(entry, rest));
        // A writer may fill the last four bytes up.
        if (rest.size() >= sizeof(float))
            refuse("Its shards hold {} that no weight uses, so they may belong to another model.",
                   counted(rest.size(), "byte"));
    }
    return weights;
}

ModelFile fromLayers(const Json& whole, const Manifest& weights, const ReadOptions& options) {
    const Json& topology = whole.at("modelTopology");
    std::vector<keras::Variable> named;
    for (const auto& [name, stored] : weights)
        if (const auto* tensor = std::get_if<TensorPtr>(&stored))
            named.push_back({name, *tensor});
    return keras::lower(
        {topology.contains("model_config") ? topology.at("model_config") : topology,
         whole.contains("trainingConfig") ? whole.at("trainingConfig") : member(topology, "training_config"),
         textOf(topology, "keras_version").starts_with("3."),
         [&](const keras::LayerPath& layer) { return keras::variablesNamedAfter(layer, named); }},
        options);
}

ModelFile fromGraph(const Json& whole, const Manifest& weights, const ReadOptions& options) {
    tensorflow::GraphDef graph;
    google::protobuf::util::JsonParseOptions lenient;
    lenient.ignore_unknown_fields = true;
    if (!google::protobuf::util::JsonStringToMessage(whole.at("modelTopology").dump(), &graph, lenient).ok())
        refuse("Its graph is not well formed.");
    const Json& signature = whole.contains("signature")
                                ? whole.at("signature")
                                : member(member(whole, "userDefinedMetadata"), "signature");
    if (member(signature, "inputs").size() > 1 && options.input.empty())
        refuse("It takes {}; Jostle works on models with one.",
               counted(signature.at("inputs").size(), "input"));
    std::vector<tensorflow::StatedOutput> outputs;
    for (const Json& output : member(signature, "outputs"))
        if (textOf(output, "dtype", "DT_FLOAT") == "DT_FLOAT")
            outputs.push_back({output.at("name"), output.at("name")});
    const std::map byName(weights.begin(), weights.end());
    return tensorflow::lower(
        graph,
        [&](const std::string& node) {
            // The converter moves every constant's values to the shards, and the graph would give zeros.
            if (!byName.contains(node))
                refuse("The weightsManifest has no value for it.");
            return std::optional(byName.at(node));
        },
        options, outputs);
}

ModelFile readTensorFlowJs(const std::string& path, const ReadOptions& options) {
    const Json whole = readJson(path);
    if (!member(whole, "modelTopology").is_object())
        refuse(
            "It is JSON, but not a model.json of TensorFlow.js. For a model from the hub, open its folder.");
    if (!whole.contains("weightsManifest"))
        refuse("It has no weights: its weightsManifest is missing.");
    ModelFile files;
    const Manifest weights = readShards(path, whole.at("weightsManifest"), files);
    const bool isGraph = whole.at("modelTopology").contains("node");
    ModelFile model = isGraph ? fromGraph(whole, weights, options) : fromLayers(whole, weights, options);
    model.dataFiles = files.dataFiles;
    return model;
}

} // namespace

ModelFormat tensorFlowJsFormat() {
    return {"TensorFlow.js",
            {"*.json"},
            [](const std::string&, std::string_view start) {
                return trim(start.substr(start.starts_with("\ufeff") ? 3 : 0)).starts_with('{');
            },
            readTensorFlowJs};
}

} // namespace jostle::formats
