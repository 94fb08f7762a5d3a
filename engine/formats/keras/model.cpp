#include "formats/keras/model.h"

#include "formats/consumption.h"
#include "formats/keras/arguments.h"
#include "formats/keras/layers.h"
#include "formats/keras/losses.h"
#include "formats/keras/training_terms.h"
#include "io/text.h"

#include <algorithm>
#include <regex>
#include <utility>

namespace jostle::keras {
namespace {

using Values = std::vector<std::string>;
using Named = std::vector<std::pair<std::string, std::string>>;

std::string typeOf(const Json& layer) {
    return layer.at("class_name").get<std::string>();
}

/// An early Sequential is its bare list of layers.
const Json& layersOf(const Json& model) {
    return model.at("config").is_array() ? model.at("config") : formats::member(model.at("config"), "layers");
}

bool isModel(const Json& layer) {
    return layersOf(layer).is_array() &&
           (typeOf(layer) == "Sequential" || layer.at("config").contains("output_layers"));
}

std::string nameOfLayer(const Json& layer) {
    return formats::textOf(layer, "name", formats::textOf(layer.at("config"), "name"));
}

void collectUnknown(const Json& model, std::set<std::string>& unknown) {
    for (const Json& layer : layersOf(model)) {
        if (isModel(layer))
            collectUnknown(layer, unknown);
        else if (typeOf(layer) == "Lambda")
            refuse("Its layer \"{}\" is a Lambda, which holds Python code, and Jostle never runs code from a "
                   "file. {}",
                   nameOfLayer(layer), convertingLine);
        else if (typeOf(layer) == "Masking")
            refuse(
                "Its Masking layer \"{}\" skips steps by their values, which has no gradient. In Keras, "
                "build a "
                "copy without that layer, call copy.set_weights(model.get_weights()), and save the copy. It "
                "gives the same outputs on sequences that have no padding.",
                nameOfLayer(layer));
        else if (typeOf(layer) != "InputLayer" && !isSupportedLayer(typeOf(layer)))
            unknown.insert(typeOf(layer));
    }
}

/// The name and shape of the model's one input, with −1 where it is free.
std::pair<std::string, Shape> inputOfModel(const Json& model) {
    const Json& layers = layersOf(model);
    const std::vector<Reference> inputs = referencesOf(formats::member(model.at("config"), "input_layers"));
    if (inputs.size() > 1)
        refuse("It takes {}; Jostle works on models with one.", counted(inputs.size(), "input"));
    const auto first = std::ranges::find_if(
        layers, [&](const Json& layer) { return inputs.empty() || nameOfLayer(layer) == inputs[0].layer; });
    if (first == layers.end())
        refuse("It has no input layer.");
    for (const Json* stated : {&formats::member(first->at("config"), "batch_shape"),
                               &formats::member(first->at("config"), "batch_input_shape"),
                               &formats::member(model.at("config"), "build_input_shape"),
                               &formats::member(formats::member(model, "build_config"), "input_shape")}) {
        if (!stated->is_array())
            continue;
        Shape shape;
        for (const Json& extent : *stated)
            shape.push_back(extent.is_null() || shape.empty() ? -1 : extent.get<int64_t>());
        return {typeOf(*first) == "InputLayer" ? nameOfLayer(*first) : "input", shape};
    }
    if (!isModel(*first))
        refuse("It doesn't state the shape of its input. Give it a keras.Input, and save it again.");
    return inputOfModel(*first);
}

/// Tuples are wrapped in some files, and TensorFlow.js's own writer leaves them plain.
void unwrapTuples(Json& value) {
    if (value.is_object() && formats::member(value, "class_name") == "__tuple__") {
        if (value.contains("items"))
            value = Json(value.at("items"));
        else if (value.at("config").is_object())
            value = Json(value.at("config").at("value"));
        else
            value = Json(value.at("config"));
    }
    if (value.is_structured())
        for (Json& part : value)
            unwrapTuples(part);
}

/// What the models around a layer, and their calls, say about training it.
struct Mode {
    bool frozen = false;
    bool staysInInference = false;
};

class Lowerer {
public:
    Lowerer(const Description& description, formats::Emitter& emitter)
        : description_(description), emit_(emitter) {}

    Named runModel(const Json& model, const LayerPath& path, const Values& inputs, Mode mode) {
        const std::vector<std::string> unread = formats::TrackedJson(model.at("config"))
                                                    .leftOver("name trainable dtype autocast dynamic layers "
                                                              "input_layers output_layers build_input_shape");
        if (!unread.empty())
            refuse("The setting \"{}\" of its {} model is not supported.", unread.front(), typeOf(model));
        // In Keras 3, a layer can be thawed within a nested model that is frozen.
        if (!description_.versionThree || path.names.empty())
            mode.frozen = mode.frozen || !formats::valueOr(model.at("config"), "trainable", true);
        std::vector<LayerPath> paths;
        std::map<std::string, int> counts;
        for (const Json& layer : layersOf(model)) {
            static const std::regex word("([^_])([A-Z][a-z]+)");
            static const std::regex capital("([a-z])([A-Z])");
            const std::string type = typeOf(layer).substr(typeOf(layer).rfind('>') + 1, 100);
            const std::string key =
                lowerCase(std::regex_replace(std::regex_replace(type, word, "$1_$2"), capital, "$1_$2"));
            // Keras 3's bare ops are no layers, and aren't counted.
            const int earlier =
                formats::textOf(layer, "module").find(".ops") == std::string::npos ? counts[key]++ : 0;
            paths.push_back(path);
            paths.back().names.push_back(nameOfLayer(layer));
            paths.back().keys.push_back(earlier == 0 ? key : fmt::format("{}_{}", key, earlier));
        }
        if (typeOf(model) != "Sequential")
            return runGraph(model, paths, inputs, mode);
        Named outputs{{"output", inputs.at(0)}};
        for (size_t index = 0; const Json& layer : layersOf(model)) {
            if (typeOf(layer) != "InputLayer")
                outputs = runLayer(layer, paths[index], {outputs.at(0).second}, mode);
            ++index;
        }
        return outputs;
    }

    /// This waits for the last layer, since a search by name may offer a layer the variables of another.
    void requireAllVariablesUsed() const {
        for (const auto& [layer, variables] : storedByLayer_)
            for (const Variable& variable : variables)
                if (!claimed_.contains(variable.tensor))
                    refuse("Its layer \"{}\" has a stored variable {}of the shape {} that Jostle has no use "
                           "for. "
                           "The layer may be quantised, or the model's own code.",
                           layer, variable.part.empty() ? "" : fmt::format("\"{}\" ", variable.part),
                           describe(variable.tensor->shape));
    }

    bool rescalesLevels = false;
    StatedTraining training;
    Warnings warnings;

private:
    Named runGraph(const Json& model, const std::vector<LayerPath>& paths, const Values& inputs, Mode mode) {
        const Json& layers = layersOf(model);
        std::map<std::string, std::vector<Named>> calls;
        std::map<std::string, const Json*> byName;
        for (const Json& layer : layers)
            byName[nameOfLayer(layer)] = &layer;
        for (size_t index = 0; const Reference& input : referencesOf(model.at("config").at("input_layers")))
            calls[input.layer] = {{{input.layer, inputs.at(index++)}}};
        const auto find = [&](const Reference& reference, bool asOutput) -> const Named* {
            // A nested model counts its own making as its first call, except in Keras 3's arguments and in a
            // Sequential that was built late.
            const Json& layer = *byName.at(reference.layer);
            size_t call = reference.call;
            if (isModel(layer)) {
                const bool countsMaking = description_.versionThree
                                              ? asOutput && typeOf(layer) != "Sequential"
                                              : countsItsMaking(layer);
                if (countsMaking && call > 0)
                    --call;
            }
            const std::vector<Named>& made = calls[reference.layer];
            return call < made.size() ? &made[call] : nullptr;
        };
        const auto resultsOf = [&](const Reference& reference, bool asOutput) -> const Named& {
            const Named* results = find(reference, asOutput);
            if (results == nullptr)
                refuse("Nothing leads to its output \"{}\".", reference.layer);
            return *results;
        };

        // A call can run once its arguments are known, so this sweeps the layers until none is left that can.
        bool progressed = true;
        while (progressed) {
            progressed = false;
            for (size_t index = 0; index < layers.size(); ++index) {
                const Json& nodes = formats::member(layers[index], "inbound_nodes");
                std::vector<Named>& made = calls[paths[index].names.back()];
                while (made.size() < nodes.size()) {
                    const Json& node = nodes.at(made.size());
                    if (!std::ranges::all_of(referencesOf(node), [&](const Reference& each) {
                            return find(each, false) != nullptr;
                        }))
                        break;
                    const Mode modeOfCall = modeOf(node, paths[index].names.back(), mode);
                    Values arguments;
                    for (const Argument& argument : argumentsOf(node)) {
                        const auto* reference = std::get_if<Reference>(&argument);
                        arguments.push_back(reference != nullptr
                                                ? resultsOf(*reference, false).at(reference->output).second
                                                : emit_.constant(std::get<formats::Constant>(argument)));
                    }
                    made.push_back(runLayer(layers[index], paths[index], arguments, modeOfCall, &node));
                    progressed = true;
                }
            }
        }
        Named outputs;
        const Json& stated = model.at("config").at("output_layers");
        for (const Reference& reference : referencesOf(stated)) {
            const Named& results = resultsOf(reference, true);
            outputs.push_back(results.at(reference.output));
            if (results.size() == 1)
                outputs.back().first = reference.layer;
        }
        if (stated.is_object() && stated.size() == outputs.size())
            for (size_t index = 0; const auto& entry : stated.items())
                outputs[index++].first = entry.key();
        return outputs;
    }

    static bool countsItsMaking(const Json& model) {
        const Json& layers = layersOf(model);
        return typeOf(model) != "Sequential" ||
               (!layers.empty() &&
                (typeOf(layers[0]) == "InputLayer" || layers[0].at("config").contains("batch_input_shape")));
    }

    Mode modeOf(const Json& call, const std::string& layer, Mode mode) {
        const std::optional<bool> passed = consumeKeywords(call, layer);
        if (passed == true)
            append(warnings,
                   {{"training-mode", "The model calls layers with training=True. Jostle runs them in "
                                      "inference mode, so its outputs differ from Keras's."}});
        // Keras 3 stores the argument's default with each call, and overrides it when the model trains.
        if (passed == false && !description_.versionThree)
            mode.staysInInference = true;
        return mode;
    }

    /// Adds the stored variable that is the layer's `part`, or else the one at `place`, and returns its name.
    std::string claimWeight(const std::vector<Variable>& stored, size_t place, const std::string& part,
                            const LayerPath& path) {
        const auto named = std::ranges::find(stored, part, &Variable::part);
        if (named == stored.end() && place >= stored.size())
            refuse("The file has no {} for it.{}", part,
                   path.names.size() > 1
                       ? " If nested models share a layer, write the model with model.save(\"model.h5\")."
                       : "");
        const TensorPtr& tensor = named != stored.end() ? named->tensor : stored[place].tensor;
        const bool isUnclaimed = claimed_.insert(tensor).second;
        if (!isUnclaimed)
            refuse("The file doesn't tell its weights from another layer's. Load it in Keras, and save it as "
                   ".keras.");
        const std::string plain = path.names.back() + '/' + part;
        const bool isUnique = weightNames_.insert(plain).second;
        return emit_.weight(isUnique ? plain : join(path.names, "/") + '/' + part, tensor);
    }

    std::vector<Variable> variablesOf(LayerPath path, const Json& config) const {
        std::vector<Variable> stored = description_.weights(path);
        const Json& wrapped = formats::member(config, "layer");
        if (!stored.empty() || wrapped.is_null())
            return stored;
        // Keras 3 names a wrapper's variables after the layer within it.
        path.names.push_back(nameOfLayer(wrapped));
        return description_.weights(path);
    }

    Named runLayer(const Json& layer, const LayerPath& path, const Values& inputs, Mode mode,
                   const Json* arguments = nullptr) {
        if (isModel(layer))
            return runModel(layer, path, inputs, mode);
        const std::string& name = path.names.back();
        const std::string type = typeOf(layer);
        const std::string plainType = type.substr(type.rfind('>') + 1);
        const Json& config = layer.at("config");
        const std::vector<Variable> stored = variablesOf(path, config);
        if (!keepsSpareVariables(plainType))
            storedByLayer_[name].insert(storedByLayer_[name].end(), stored.begin(), stored.end());
        Values& made = weights_[&layer];
        size_t next = 0;
        const auto weight = [&](const std::string& part) {
            if (next == made.size()) {
                made.push_back(claimWeight(stored, next, part, path));
                StatedTraining::TensorTerms terms = termsOfWeight(plainType, config, part);
                terms.frozen =
                    terms.frozen || mode.frozen || (mode.staysInInference && part.starts_with("moving_"));
                training.tensors[made.back()] = terms;
            }
            return made[next++];
        };
        if (const Json& scale = formats::member(config, "scale"); type == "Rescaling" && weightNames_.empty())
            rescalesLevels = rescalesLevels || (scale.is_number() && scale.get<double>() < 0.01);
        emit_.enter(name);
        Call call{emit_,
                  last_,
                  plainType,
                  formats::TrackedJson(config),
                  inputs,
                  description_.versionThree,
                  warnings,
                  weight,
                  mode.staysInInference,
                  arguments};
        if (const std::string module = formats::textOf(layer, "module", "keras");
            module.find("keras") == std::string::npos ||
            (layer.contains("module") && layer.at("module").is_null()))
            append(warnings, {customCodeWarning(type)});
        Named outputs;
        try {
            outputs = {{name, emitLayer(call)}};
        } catch (const InputError& error) {
            refuse("Its {} layer \"{}\" can't be used. {}", type, name, error.what());
        }
        if (penalisesActivity(plainType, config))
            training.obstacles.push_back(fmt::format("the activity regulariser of \"{}\"", name));
        if (call.isSkippedInTraining && !mode.staysInInference)
            training.skippedLayers.push_back(name);
        return outputs;
    }

    const Description& description_;

    formats::Emitter& emit_;
    formats::ChannelsLast last_{emit_};
    std::map<const Json*, Values> weights_; ///< A layer that is called twice uses the same weights again.
    std::set<std::string> weightNames_;
    std::set<TensorPtr> claimed_;
    std::map<std::string, std::vector<Variable>> storedByLayer_;
};

/// The variables of the one scope that is named after the layer.
std::vector<Variable> variablesInScopeOf(const LayerPath& path, const std::vector<Variable>& named) {
    // The longest match is tried first, since nested models can reuse a name. TensorFlow may have numbered
    // the scope.
    std::vector<std::string> patterns;
    for (auto first = path.names.begin(); first != path.names.end(); ++first)
        patterns.push_back('/' + join({first, path.names.end()}, "/"));
    for (const bool numbered : {false, true}) {
        for (const std::string& pattern : patterns) {
            std::map<std::string, std::vector<Variable>> byScope;
            for (const Variable& variable : named) {
                const size_t slash = variable.part.rfind('/');
                const std::string scope = '/' + variable.part.substr(0, slash);
                const std::string part = variable.part.substr(slash + 1);
                const size_t tail = scope.find_last_not_of("0123456789");
                if (numbered ? scope[tail] == '_' && scope.substr(0, tail).ends_with(pattern)
                             : scope.ends_with(pattern))
                    byScope[scope].push_back({part.substr(0, part.find(':')), variable.tensor});
            }
            if (byScope.contains(pattern) || byScope.size() == 1)
                return byScope.contains(pattern) ? byScope[pattern] : byScope.begin()->second;
        }
    }
    return {};
}

/// Takes the scopes of a layer's own parts out of a variable's path, so that it lies in the scope of that
/// layer. Those that tell its variables apart stay in its name, as in "forward|kernel".
std::string withoutInnerScopes(const std::string& path) {
    std::vector<std::string> scopes = split(path, '/');
    if (scopes.empty())
        return path;
    std::string part = scopes.back();
    scopes.pop_back();
    for (; scopes.size() > 1; scopes.pop_back()) {
        const std::string& scope = scopes.back();
        if (formats::isListed(scope, "forward_* backward_*"))
            part = fmt::format("{}|{}", scope.substr(0, scope.find('_')), part);
        else if (formats::isListed(scope, "query key value attention_output"))
            part = fmt::format("{}|{}", scope, part);
        else if (!formats::isListed(scope, "lstm_cell* gru_cell* simple_rnn_cell*"))
            break;
    }
    scopes.push_back(part);
    return join(scopes, "/");
}

} // namespace

ModelFile lower(const Description& description, const ReadOptions& options) {
    Json described = description.model;
    unwrapTuples(described);
    if (!isModel(described))
        refuse("It is a subclassed model ({}), whose architecture is Python code. {}", typeOf(described),
               convertingLine);
    std::set<std::string> unknown;
    collectUnknown(described, unknown);
    if (!unknown.empty())
        refuse("It uses layers that Jostle doesn't support: {}. {}", join({unknown.begin(), unknown.end()}),
               convertingLine);

    ModelFile model{.fromTensorFlow = true};
    const auto [input, shape] = inputOfModel(described);
    formats::Emitter emitter(input, formats::fixedChannelsLast(shape, options.size, model));
    Lowerer lowerer(description, emitter);
    emitter.finish(lowerer.runModel(described, {}, {input}, {}), model);
    lowerer.requireAllVariablesUsed();
    model.training = lowerer.training;
    model.rescalesLevels = lowerer.rescalesLevels;
    model.warnings = lowerer.warnings;
    noteLosses(description.training, model);
    return model;
}

std::vector<Variable> variablesNamedAfter(const LayerPath& path, const std::vector<Variable>& named) {
    std::vector<Variable> variables = variablesInScopeOf(path, named);
    if (!variables.empty())
        return variables;
    std::vector<Variable> lifted = named;
    for (Variable& variable : lifted)
        variable.part = withoutInnerScopes(variable.part);
    variables = variablesInScopeOf(path, lifted);
    for (Variable& variable : variables)
        std::ranges::replace(variable.part, '|', '/');
    return variables;
}

} // namespace jostle::keras
