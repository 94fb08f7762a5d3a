#include "model/given_weights.h"

#include "data/tables/npy.h"
#include "formats/state_dict.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

StateDict arraysAsWeights(const std::string& path) {
    StateDict state;
    for (auto& [name, array] : readNpz(path)) {
        if (name.ends_with("num_batches_tracked"))
            continue;
        if (!array.fault.empty() || array.tensor.values.empty())
            refuse("Its array \"{}\" is not one of numbers. {}", name, array.fault);
        state[name] = std::make_shared<const Tensor>(std::move(array.tensor));
    }
    return state;
}

/// TensorFlow ends a variable's name with ":0", and Keras 2 stores "LAYER/kernel" in a group for its layer.
std::string withoutTensorFlowMarks(const std::string& name, const ModelFile& model) {
    if (!name.ends_with(":0") || model.tensorNames.contains(name))
        return name;
    const std::string plain = name.substr(0, name.rfind(':'));
    const std::string inner = plain.substr(plain.find('/') + 1);
    return !model.tensorNames.contains(plain) && model.tensorNames.contains(inner) ? inner : plain;
}

/// Gives the file's tensors the model's names. Either side may have a wrapper's prefix, such as "module.".
StateDict underNamesOf(const ModelFile& model, const StateDict& given) {
    std::vector<std::string> own(model.tensorNames.begin(), model.tensorNames.end());
    const auto renamed = [&](const std::string& from, const std::string& to) {
        StateDict state;
        for (const auto& [name, tensor] : given) {
            const auto alias = model.tensorAliases.find(name);
            const std::string target = alias == model.tensorAliases.end()
                                           ? withoutTensorFlowMarks(to + name.substr(from.size()), model)
                                           : alias->second;
            if (!state.emplace(target, tensor).second)
                refuse("It has more than one tensor for \"{}\".", target);
        }
        return state;
    };
    const auto matches = [&](const StateDict& state) {
        return std::ranges::count_if(own, [&](const std::string& name) { return state.contains(name); });
    };
    const std::string givenPrefix = commonPrefix(namesOf(given));
    // An exporter adds constants under names of its own, so only the names of layers show the model's prefix.
    std::vector<std::string> layers;
    std::ranges::copy_if(own, std::back_inserter(layers),
                         [](const std::string& name) { return name.find('.') != std::string::npos; });
    return std::ranges::max(
        {renamed("", ""), renamed(givenPrefix, ""), renamed(givenPrefix, commonPrefix(layers))}, {}, matches);
}

/// Writes "layer4.*" for the names of a module of which the other side has nothing, so that a long list stays
/// both whole and readable.
std::vector<std::string> byModule(const std::vector<std::string>& names,
                                  const std::vector<std::string>& otherSide) {
    const auto countIn = [](const std::vector<std::string>& list, const std::string& module) {
        return std::ranges::count_if(list, [&](const std::string& name) { return name.starts_with(module); });
    };
    std::vector<std::string> entries;
    for (const std::string& name : names) {
        size_t end = name.find_first_of("./");
        while (end != std::string::npos && countIn(otherSide, name.substr(0, end + 1)) > 0)
            end = name.find_first_of("./", end + 1);
        const std::string module = name.substr(0, end + 1);
        const std::string entry = !module.empty() && countIn(names, module) > 1 ? module + '*' : name;
        if (std::ranges::count(entries, entry) == 0)
            entries.push_back(entry);
    }
    return entries;
}

struct Mismatches {
    std::vector<std::string> missing;
    std::vector<std::string> spare;
    std::vector<std::string> misshapen;

    void refuseAny(const ModelFile& model, const std::vector<std::string>& givenNames) const {
        std::vector<std::string> sentences;
        const auto say = [&](std::string_view start, const std::vector<std::string>& names) {
            if (!names.empty())
                sentences.push_back(fmt::format("{}: {}.", start, join(names)));
        };
        say("The shapes differ", misshapen);
        say("The file lacks", byModule(missing, givenNames));
        say("The model has no place for",
            byModule(spare, {model.tensorNames.begin(), model.tensorNames.end()}));
        const auto isVariance = [](const std::string& name) { return name.ends_with(".running_var"); };
        if (std::ranges::any_of(spare, isVariance) &&
            std::ranges::count(model.graph.nodes, "BatchNormalization", &Node::op) == 0)
            sentences.push_back(fmt::format(
                "The model has no batch norm, which an export to ONNX merges into the convolutions. {}",
                exportAdvice));
        if (!sentences.empty())
            throw InputError(join(sentences, " "));
    }
};

void replaceTensors(StateDict given, const std::string& file, ModelFile& model) {
    const std::vector<std::string> givenNames = namesOf(given);
    Mismatches mismatches;
    std::vector<std::string> kept;
    for (size_t index = 0; index < model.weights.size(); ++index) {
        const WeightInfo& weight = model.graph.weights[index];
        const auto found = given.extract(weight.name);
        if (found && found.mapped()->shape == weight.shape)
            model.weights[index] = found.mapped();
        else if (found)
            mismatches.misshapen.push_back(fmt::format("{} is {} in the file and {} in the model",
                                                       weight.name, describe(found.mapped()->shape),
                                                       describe(weight.shape)));
        else if (weight.role != Role::Other && model.tensorNames.contains(weight.name))
            mismatches.missing.push_back(weight.name);
        else if (!weight.shape.empty() && model.tensorNames.contains(weight.name))
            kept.push_back(weight.name);
    }
    for (const std::string& name : model.ignored)
        given.erase(name);
    mismatches.spare = namesOf(given);
    mismatches.refuseAny(model, givenNames);
    // These belong to no layer, and may be constants that only the exporter has stored.
    if (!kept.empty())
        model.warnings.push_back(
            {"weights-kept", fmt::format("{} lacks these tensors, which keep the model's own values: {}.",
                                         file, join(kept))});
}

} // namespace

void putWeights(const std::string& path, const std::string& key, ModelFile& model) {
    try {
        ModelFile source;
        const StateDict given =
            fileExtension(path) == ".npz" ? arraysAsWeights(path) : readStateDict(path, key, source);
        replaceTensors(underNamesOf(model, given), fileName(path), model);
        // The model's own file stays last.
        source.dataFiles.push_back(path);
        model.dataFiles.insert(model.dataFiles.begin(), source.dataFiles.begin(), source.dataFiles.end());
        // A choice among the model's own sets of weights no longer matters.
        std::erase_if(model.assumptions, [](const Assumption& each) { return each.name == "weights-key"; });
        model.assumptions.insert(model.assumptions.end(), source.assumptions.begin(),
                                 source.assumptions.end());
    } catch (const InputError& error) {
        refuse("Can't put {} into the model. {}", fileName(path), error.what());
    }
}

} // namespace jostle
