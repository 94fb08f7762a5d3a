#pragma once

#include "formats/channels_last.h"
#include "formats/keras/model.h"

namespace jostle::keras {

/// One call of a layer.
struct Call {
    formats::Emitter& emit;
    formats::ChannelsLast& last;
    std::string type;
    const Json& config;
    std::vector<std::string> inputs;
    bool versionThree;
    Warnings& warnings;
    /// The layer's next weight, in the order in which Keras makes them.
    std::function<std::string(const std::string& part)> weight;

    const std::string& input() const;
};

Warning customCodeWarning(const std::string& name);

using Layer = std::string (*)(Call&);

/// Returns null for a class that is not supported.
Layer layerOfType(const std::string& type);

} // namespace jostle::keras
