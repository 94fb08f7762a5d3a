#include "formats/keras/hdf5.h"
#include "formats/keras/model.h"
#include "formats/readers.h"
#include "io/archive.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace jostle::keras {
namespace {

bool isVersionThree(const std::string& version) {
    if (version.starts_with("1.") || version.starts_with("0."))
        refuse("It is from Keras {}. Load it in Keras 2, and save it again.", version);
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

/// `read` gives one of the files that a .keras archive holds.
ModelFile fromParts(const std::function<std::string(const std::string&)>& read, const ReadOptions& options) {
    Description description{formats::parseJson(read("config.json"), "config.json")};
    description.training = formats::member(description.model, "compile_config");
    description.versionThree = isVersionThree(
        formats::textOf(formats::parseJson(read("metadata.json"), "metadata.json"), "keras_version"));
    std::set<Json> shared;
    refuseSharedLayers(description.model, shared);
    std::map<std::string, TensorPtr> tensors;
    for (const auto& [stored, tensor] : parseHdf5(read("model.weights.h5")).tensors) {
        // Early versions have another word for the layers, and on Windows other slashes.
        std::string path = stored;
        std::ranges::replace(path, '\\', '/');
        std::vector<std::string> parts = split(path, '/');
        std::ranges::replace(parts, std::string("_layer_checkpoint_dependencies"), std::string("layers"));
        tensors[join(parts, "/")] = tensor;
    }
    description.weights = [&](const LayerPath& path) {
        const std::string prefix = fmt::format("layers/{}/vars/", join(path.keys, "/layers/"));
        std::vector<Variable> variables;
        while (tensors.contains(prefix + std::to_string(variables.size())))
            variables.push_back({"", tensors.at(prefix + std::to_string(variables.size()))});
        return variables;
    };
    return lower(description, options);
}

ModelFile readArchive(const std::string& path, const ReadOptions& options) {
    const Archive archive(path);
    return fromParts([&](const std::string& name) { return archive.read(name); }, options);
}

ModelFile readH5(const std::string& path, const ReadOptions& options) {
    const Hdf5Contents contents = parseHdf5(readFile(path));
    const auto text = [&](const std::string& name) { return join(contents.list("", name), ""); };
    if (text("model_config").empty()) {
        const std::filesystem::path folder = std::filesystem::path(path).parent_path();
        if (fileName(path) != "model.weights.h5" || !std::filesystem::exists(folder / "config.json"))
            refuse("It holds weights only, with no architecture. In Keras, build the model, call "
                   "model.load_weights(\"{}\"), and then "
                   "model.save(\"model.keras\").",
                   fileName(path));
        return fromParts([&](const std::string& name) { return readFile(folder / name); }, options);
    }
    Description description{formats::parseJson(text("model_config"), "model_config"),
                            text("training_config").empty()
                                ? Json()
                                : formats::parseJson(text("training_config"), "training_config"),
                            isVersionThree(text("keras_version"))};
    description.weights = [&](const LayerPath& layer) {
        const std::string group = "model_weights/" + layer.names.front();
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
    return lower(description, options);
}

} // namespace
} // namespace jostle::keras

namespace jostle::formats {

ModelFormat kerasFormat() {
    return {"Keras",
            {"*.keras", "*.h5", "*.hdf5"},
            [](const std::string& path, std::string_view start) {
                return start.starts_with("\x89HDF") ||
                       (start.starts_with("PK") &&
                        std::ranges::count(Archive(path).names(), "config.json") > 0);
            },
            [](const std::string& path, const ReadOptions& options) {
                if (readFile(path, 0, 2) == "PK")
                    return keras::readArchive(path, options);
                return keras::readH5(path, options);
            }};
}

} // namespace jostle::formats
