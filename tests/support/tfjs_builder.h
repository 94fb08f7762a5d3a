#pragma once

#include "support/support.h"

#include <nlohmann/json.hpp>

#include <string>

namespace jostle::testing {

/// Writes small models of TensorFlow.js. Its JSON is the shortest way to spell a Keras model or a TensorFlow
/// graph.
class TfjsBuilder {
public:
    void weight(const std::string& name, const Tensor& tensor) {
        weights_.push_back({{"name", name}, {"shape", tensor.shape}});
        shard.append(reinterpret_cast<const char*>(tensor.values.data()),
                     sizeof(float) * tensor.values.size());
    }

    void flag(const std::string& name, bool value) {
        weights_.push_back({{"name", name}, {"shape", Shape()}, {"dtype", "bool"}});
        shard += static_cast<char>(value);
    }

    /// Returns the path of model.json. `training` is the JSON of the settings that the model was compiled
    /// with.
    std::string save(const Scratch& scratch, const std::string& topology,
                     const std::string& training = "null") const {
        nlohmann::json whole;
        whole["modelTopology"] = nlohmann::json::parse(topology);
        whole["trainingConfig"] = nlohmann::json::parse(training);
        whole["weightsManifest"][0]["paths"][0] = "shard";
        whole["weightsManifest"][0]["weights"] = weights_;
        scratch.write("shard", shard);
        return scratch.write("model.json", whole.dump());
    }

    std::string shard;

private:
    nlohmann::json weights_ = nlohmann::json::array();
};

} // namespace jostle::testing
