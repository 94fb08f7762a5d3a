#pragma once

#include "formats/emitter.h"
#include "formats/json.h"

/// A safetensors file holds tensors only. The architecture is built from its config, and from their shapes.
namespace jostle::safetensors {

using formats::Json;
using StateDict = std::map<std::string, TensorPtr>;

StateDict parseTensors(std::string_view bytes);

/// PyTorch's layers, each on the tensors under its name.
class Layers {
public:
    Layers(StateDict state, const Shape& input);

    bool has(const std::string& layer) const { return state_.contains(layer + ".weight"); }
    std::string tensor(const std::string& name);
    /// The convolution is padded to keep the size, and its number of groups follows from the kernel's shape.
    std::string conv(const std::string& layer, const std::string& value, int64_t stride = 1);
    std::string norm(const std::string& layer, const std::string& value);
    std::string linear(const std::string& layer, const std::string& value);
    std::string activate(const std::string& name, const std::string& value);
    std::string add(const std::string& first, const std::string& second) {
        return emit.op("Add", {first, second});
    }
    std::string pool(const std::string& value) { return emit.op("GlobalAveragePool", {value}); }
    std::string maxPool(const std::string& value);
    std::string flatten(const std::string& value) { return emit.op("Flatten", {value}); }

    /// Refuses tensors that are left over, since they show that the file has a different architecture.
    void requireAllUsed() const;

    formats::Emitter emit;
    bool padsLikeTensorFlow = false;
    float epsilon = 1e-5F;

private:
    StateDict state_;
    std::map<std::string, std::string> used_;
};

/// Emits a whole network, and returns the name of its logits.
using Architecture = std::string (*)(Layers& layers, const Json& config, const std::string& input);

/// These return null if the config is not of that library, or its architecture is not supported.
Architecture timmArchitecture(const Json& config);
Architecture transformersArchitecture(const Json& config);

} // namespace jostle::safetensors
