#include "formats/state_dict.h"

#include "formats/consumption.h"
#include "formats/keras/hdf5.h"
#include "formats/pytorch/checkpoint.h"
#include "formats/readers.h"
#include "formats/safetensors/tensors.h"
#include "io/files.h"

#include <algorithm>

namespace jostle {
namespace {

/// The tensors stay under their paths in the file. Keras keeps the state of its metrics and seeds there too.
StateDict kerasWeightsIn(const keras::Hdf5Contents& contents) {
    StateDict state = contents.tensors;
    std::erase_if(state, [](const auto& entry) {
        return formats::isListed(entry.first, "*metrics/* *seed_generator/* optimizer*");
    });
    return state;
}

StateDict tensorsOfModel(const std::string& path, ModelFile& model) {
    const ModelFile other = readModel(path, {{224, 224}});
    model.dataFiles.insert(model.dataFiles.end(), other.dataFiles.begin(), other.dataFiles.end());
    StateDict state;
    for (size_t index = 0; index < other.weights.size(); ++index)
        if (const std::string& name = other.graph.weights[index].name; other.tensorNames.contains(name))
            state[name] = other.weights[index];
    return state;
}

} // namespace

std::string commonPrefix(const std::vector<std::string>& names) {
    if (names.empty())
        return {};
    std::string shared = names.front();
    for (const std::string& name : names)
        shared.erase(std::ranges::mismatch(shared, name).in1, shared.end());
    return shared.substr(0, shared.rfind('.') + 1);
}

std::vector<std::string> namesOf(const StateDict& state) {
    std::vector<std::string> names;
    names.reserve(state.size());
    for (const auto& [name, tensor] : state)
        names.push_back(name);
    return names;
}

StateDict readStateDict(const std::string& path, const std::string& key, ModelFile& model) {
    const std::string file = modelFileFor(path);
    const std::string start = readFile(file, 0, probeBytes);
    model.dataFiles.push_back(file);
    if (pytorch::isCheckpoint(file, start))
        return pytorch::Checkpoint(file).stateDict(key, model);
    if (formats::safetensorsFormat().probe(file, start))
        return safetensors::readTensors(file, model);
    if (start.starts_with("\x89HDF"))
        if (const keras::Hdf5Contents contents = keras::parseHdf5(readFile(file));
            contents.list("", "model_config").empty())
            return kerasWeightsIn(contents);
    return tensorsOfModel(path, model);
}

} // namespace jostle
