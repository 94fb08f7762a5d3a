#pragma once

#include "formats/channels_last.h"
#include "formats/keras/model.h"
#include "formats/tracked_json.h"

namespace jostle::keras {

/// One call of a layer.
struct Call {
    formats::Emitter& emit;
    formats::ChannelsLast& last;
    std::string type;
    formats::TrackedJson config;
    std::vector<std::string> inputs;
    bool versionThree;
    Warnings& warnings;
    /// The layer's next weight, in the order in which Keras makes them.
    std::function<std::string(const std::string& part)> weight;
    /// The call passes training=False, which holds even while the model trains.
    bool staysInInference = false;
    /// The call's entry in "inbound_nodes". A layer of a Sequential has none.
    const Json* arguments = nullptr;

    size_t inputsRead = 0;
    /// The layer sets this if it does something in training that Jostle leaves out.
    bool isSkippedInTraining = false;

    const std::string& input(size_t index = 0);
    const std::vector<std::string>& allInputs();
    bool usesCausalMask() const;
};

Warning customCodeWarning(const std::string& name);

/// Reads a number, nested lists of numbers, or Keras 3's wrapping of an array.
std::vector<double> numbersIn(const Json& value);

using Layer = std::string (*)(Call&);

struct LayerKind {
    Layer emit = nullptr;
    /// The settings that can't change the output, most of them because they repeat a stored tensor's shape.
    std::string_view harmless;
};

/// Returns null for a class that is not supported.
const LayerKind* kindOfLayer(const std::string& type);
bool isSupportedLayer(const std::string& type);

/// Whether a layer's stored variables may include some that don't change its output, such as a counter.
bool keepsSpareVariables(const std::string& type);

/// Emits the layer and returns its output. Refuses a setting or an input that the layer didn't consume.
std::string emitLayer(Call& call);

} // namespace jostle::keras
