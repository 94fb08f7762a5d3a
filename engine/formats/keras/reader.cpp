#include "formats/consumption.h"
#include "formats/keras/hdf5.h"
#include "formats/keras/model.h"
#include "formats/readers.h"
#include "formats/state_dict.h"
#include "io/archive.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

namespace jostle::keras {
namespace {

bool isVersionThree(const std::string& version) {
    if (version.starts_with("1.") || version.starts_with("0."))
        refuse("It is from Keras {}. In today's Keras, build the same model, give this file to "
               "model.load_weights, and then call model.save(\"model.keras\").",
               version);
    return !version.starts_with("2.") && !version.empty();
}

/// A shared layer's weights are stored once, and shift the numbering of the others.
void refuseSharedLayers(const Json& model, std::set<Json>& seen) {
    for (const Json& layer : formats::member(formats::member(model, "config"), "layers")) {
        const bool isRepeated =
            layer.contains("shared_object_id") && seen.contains(layer.at("shared_object_id"));
        if (isRepeated)
            refuse("A layer is shared between nested models, which Jostle reads only from .h5. In Keras, "
                   "model.save(\"model.h5\") writes that.");
        if (layer.contains("shared_object_id"))
            seen.insert(layer.at("shared_object_id"));
        refuseSharedLayers(layer, seen);
    }
}

/// Finds weights as a .keras archive and Keras 3's .weights.h5 store them: by their layer's class and number.
WeightFinder weightsByClass(const Hdf5Contents& contents) {
    std::map<std::string, TensorPtr> tensors;
    for (const auto& [stored, tensor] : contents.tensors) {
        // Early versions have another word for the layers, and on Windows other slashes. Some versions start
        // the names of a layer's parts with an underscore.
        std::string path = stored;
        std::ranges::replace(path, '\\', '/');
        std::vector<std::string> parts = split(path, '/');
        std::ranges::replace(parts, std::string("_layer_checkpoint_dependencies"), std::string("layers"));
        for (std::string& part : parts)
            part.erase(0, part.starts_with('_') ? 1 : 0);
        tensors[join(parts, "/")] = tensor;
    }
    return [tensors](const LayerPath& path) {
        std::vector<Variable> variables;
        // A layer's variables may lie in its parts, which are listed in the order in which Keras makes them.
        for (const char* part :
             {"", "cell/", "layer/", "layer/cell/", "forward_layer/cell/", "backward_layer/cell/",
              "query_dense/", "key_dense/", "value_dense/", "output_dense/"}) {
            const std::string prefix = fmt::format("layers/{}/{}vars/", join(path.keys, "/layers/"), part);
            for (size_t index = 0; tensors.contains(prefix + std::to_string(index)); ++index)
                variables.push_back({"", tensors.at(prefix + std::to_string(index))});
        }
        return variables;
    };
}

/// Finds weights as .h5 stores them: in a group for each layer's name, below `root`. `contents` must outlive
/// this.
WeightFinder weightsByName(const Hdf5Contents& contents, const std::string& root) {
    return [&contents, root](const LayerPath& layer) {
        const std::string group = root + layer.names.front();
        std::vector<Variable> variables;
        for (const std::string& name : contents.list(group, "weight_names")) {
            const auto found = contents.tensors.find(fmt::format("{}/{}", group, name));
            if (found == contents.tensors.end())
                refuse("Its weight \"{}\" is missing.", name);
            variables.push_back({layer.names.size() > 1 ? name : "", found->second});
        }
        // A nested model lists all its layers' weights together.
        return layer.names.size() > 1 ? variablesNamedAfter(layer, variables) : variables;
    };
}

/// Notes where Keras keeps each tensor below `root`, since a file of weights has it in the same place.
ModelFile withStoredPaths(ModelFile model, const Hdf5Contents& contents, std::string_view root = {}) {
    std::map<TensorPtr, std::string> paths;
    for (const auto& [path, tensor] : contents.tensors)
        paths[tensor] = path.substr(path.starts_with(root) ? root.size() : 0);
    for (size_t index = 0; index < model.weights.size(); ++index)
        if (const auto found = paths.find(model.weights[index]); found != paths.end())
            model.tensorAliases[found->second] = model.graph.weights[index].name;
    return model;
}

/// `read` gives one of the files that a .keras archive holds.
ModelFile fromParts(const std::function<std::string(const std::string&)>& read, const ReadOptions& options) {
    Description description{formats::parseJson(read("config.json"), "config.json")};
    description.training = formats::member(description.model, "compile_config");
    description.versionThree = isVersionThree(
        formats::textOf(formats::parseJson(read("metadata.json"), "metadata.json"), "keras_version"));
    std::set<Json> shared;
    refuseSharedLayers(description.model, shared);
    const Hdf5Contents contents = parseHdf5(read("model.weights.h5"));
    description.weights = weightsByClass(contents);
    return withStoredPaths(lower(description, options), contents);
}

/// Whether the JSON is what model.to_json() writes.
bool isArchitecture(const Json& json) {
    return formats::member(json, "class_name").is_string() && json.contains("config");
}

bool isArchitectureFile(const std::string& path) {
    try {
        return fileExtension(path) == ".json" && isArchitecture(formats::readJson(path));
    } catch (const InputError&) {
        return false;
    }
}

bool isHdf5File(const std::string& path) {
    return formats::isListed(fileExtension(path), ".h5 .hdf5") && readFile(path, 0, 4) == "\x89HDF";
}

/// The names of the files beside `path` that fit. If any has the same name up to the first dot, only those
/// count.
std::vector<std::string> partnersOf(const std::string& path, bool (*fits)(const std::string&)) {
    const auto stemOf = [](const std::string& name) { return name.substr(0, name.find('.')); };
    std::vector<std::string> all;
    std::vector<std::string> namesakes;
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::absolute(path).parent_path(), ignored)) {
        const std::string name = entry.path().filename().string();
        if (!entry.is_regular_file(ignored) || !fits(entry.path().string()))
            continue;
        all.push_back(name);
        if (stemOf(name) == stemOf(fileName(path)))
            namesakes.push_back(name);
    }
    std::vector<std::string> partners = namesakes.empty() ? all : namesakes;
    std::ranges::sort(partners, naturalLess);
    return partners;
}

/// Reads what model.to_json() and model.save_weights() wrote.
ModelFile fromArchitecture(const Json& architecture, const Hdf5Contents& contents,
                           const ReadOptions& options) {
    // Only Keras 2 states its version in the JSON.
    const std::string version = formats::textOf(architecture, "keras_version");
    Description description{architecture, formats::member(architecture, "compile_config"),
                            version.empty() ? architecture.contains("module") : isVersionThree(version)};
    std::string root;
    if (!contents.list("model_weights", "layer_names").empty())
        root = "model_weights/";
    const bool isByName = !root.empty() || !contents.list("", "layer_names").empty();
    if (!isByName) {
        std::set<Json> shared;
        refuseSharedLayers(architecture, shared);
    }
    const WeightFinder find = isByName ? weightsByName(contents, root) : weightsByClass(contents);
    std::set<TensorPtr> found;
    description.weights = [&](const LayerPath& layer) {
        std::vector<Variable> variables = find(layer);
        for (const Variable& variable : variables)
            found.insert(variable.tensor);
        return variables;
    };
    ModelFile model = withStoredPaths(lower(description, options), contents, root);
    // Nothing ties the two files together, so the weights may be those of a larger model.
    for (const auto& [name, tensor] : contents.tensors)
        if (!found.contains(tensor) && !formats::isListed(name, "*metrics* *seed_generator* optimizer*"))
            refuse("The weights hold \"{}\", which no layer of the architecture has.", name);
    return model;
}

/// Whether the file is one of the three that a .keras archive holds, and the others lie beside it.
bool isPartOfUnpackedArchive(const std::string& path) {
    constexpr std::array parts{"config.json", "metadata.json", "model.weights.h5"};
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    return std::ranges::count(parts, fileName(path)) > 0 && std::ranges::all_of(parts, [&](const char* name) {
               return std::filesystem::exists(folder / name);
           });
}

ModelFile readUnpackedArchive(const std::string& path, const ReadOptions& options) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    return fromParts([&](const std::string& name) { return readFile(folder / name); }, options);
}

ModelFile readArchitecture(const std::string& path, const ReadOptions& options) {
    const std::vector<std::string> partners = partnersOf(path, isHdf5File);
    if (partners.empty())
        refuse("It holds a Keras model's architecture only. Put the .h5 file of its weights beside it.");
    if (partners.size() > 1)
        refuse("Several files of weights lie beside it. Open one of them: {}.", joinSome(partners, 6));
    const std::string weights = companionPath(path, partners.front());
    ModelFile model = fromArchitecture(formats::readJson(path), parseHdf5(readFile(weights)), options);
    model.dataFiles.push_back(weights);
    return model;
}

ModelFile readWeightsOnly(const std::string& path, const Hdf5Contents& contents, const ReadOptions& options) {
    const std::vector<std::string> partners = partnersOf(path, isArchitectureFile);
    if (partners.empty())
        throw WeightsOnly(
            fmt::format("It holds weights only, with no architecture. In Keras, build the model, call "
                        "model.load_weights(\"{}\"), and then model.save(\"model.keras\").",
                        fileName(path)));
    if (partners.size() > 1)
        refuse("It holds weights only, and several architectures lie beside it: {}. Give the right one this "
               "file's name.",
               joinSome(partners, 6));
    const std::string architecture = companionPath(path, partners.front());
    ModelFile model = fromArchitecture(formats::readJson(architecture), contents, options);
    model.dataFiles.push_back(architecture);
    return model;
}

ModelFile readArchive(const std::string& path, const ReadOptions& options) {
    const Archive archive(path);
    return fromParts([&](const std::string& name) { return archive.read(name); }, options);
}

ModelFile readH5(const std::string& path, const ReadOptions& options) {
    const Hdf5Contents contents = parseHdf5(readFile(path));
    const auto text = [&](const std::string& name) { return join(contents.list("", name), ""); };
    if (text("model_config").empty())
        return readWeightsOnly(path, contents, options);
    Description description{formats::parseJson(text("model_config"), "model_config"),
                            text("training_config").empty()
                                ? Json()
                                : formats::parseJson(text("training_config"), "training_config"),
                            isVersionThree(text("keras_version"))};
    description.weights = weightsByName(contents, "model_weights/");
    return withStoredPaths(lower(description, options), contents, "model_weights/");
}

} // namespace
} // namespace jostle::keras

namespace jostle::formats {

ModelFormat kerasFormat() {
    return {"Keras",
            {"*.keras", "*.h5", "*.hdf5"},
            [](const std::string& path, std::string_view start) {
                return start.starts_with("\x89HDF") || keras::isArchitectureFile(path) ||
                       (start.starts_with("PK") &&
                        std::ranges::count(Archive(path).names(), "config.json") > 0);
            },
            [](const std::string& path, const ReadOptions& options) {
                if (readFile(path, 0, 2) == "PK")
                    return keras::readArchive(path, options);
                if (keras::isPartOfUnpackedArchive(path))
                    return keras::readUnpackedArchive(path, options);
                if (readFile(path, 0, 4) == "\x89HDF")
                    return keras::readH5(path, options);
                return keras::readArchitecture(path, options);
            }};
}

} // namespace jostle::formats
