#pragma once

#include "formats/emitter.h"
#include "formats/state_dict.h"

namespace jostle::architectures {

/// A state dict, seen without the prefix that a wrapper such as DataParallel has put on all its names.
class Tensors {
public:
    /// `state` must outlive this.
    explicit Tensors(const StateDict& state);

    bool contains(const std::string& name) const { return state_.contains(prefix_ + name); }
    bool has(const std::string& layer) const { return contains(layer + ".weight"); }
    const TensorPtr& at(const std::string& name) const;
    const Shape& kernel(const std::string& layer) const { return at(layer + ".weight")->shape; }
    /// The layers with a weight inside a module, in the order of their numbers.
    std::vector<std::string> layersIn(const std::string& module) const;

protected:
    const StateDict& state_;
    std::string prefix_;
};

/// Fills in a pattern for a layer's name. In it, {0} is `index`, {1} is the same counted from 1, and {2} is
/// `inner`.
std::string numbered(std::string_view pattern, int index, int inner = 0);

/// A convolution and the batch norm that follows it.
struct ConvNorm {
    std::string conv;
    std::string norm;
};

/// Returns the pair that Transformers keeps in one module.
ConvNorm convNormIn(const std::string& module);

/// PyTorch's layers, each on the tensors under its name.
class Layers : public Tensors {
public:
    static constexpr const char* input = "pixel_values";

    Layers(const Tensors& tensors, const Shape& shape) : Tensors(tensors), emit(input, shape) {}

    std::string tensor(const std::string& name);
    /// The input, normalised by the model's own buffers if it has them, as RobustBench's models do.
    std::string normalisedInput();
    /// The convolution is padded to keep the size, and its number of groups follows from the kernel's shape.
    std::string conv(const std::string& layer, const std::string& value, int64_t stride = 1);
    /// A convolution whose stride is its kernel's size.
    std::string patches(const std::string& layer, const std::string& value);
    std::string norm(const std::string& layer, const std::string& value);
    std::string convNorm(const ConvNorm& layers, const std::string& value, int64_t stride = 1);
    /// Normalises along the last axis.
    std::string layerNorm(const std::string& layer, const std::string& value);
    /// `separator` stands between the layer's name and "weight" or "bias".
    std::string linear(const std::string& layer, const std::string& value, char separator = '.');
    /// Averages over the image, and applies the last layer, which may stand alone in a Sequential.
    std::string classify(const std::string& layer, const std::string& value);
    std::string activate(const std::string& name, const std::string& value);
    std::string relu(const std::string& value) { return activate("relu", value); }
    std::string add(const std::string& first, const std::string& second);
    std::string pool(const std::string& value) { return emit.op("GlobalAveragePool", {value}); }
    std::string maxPool(const std::string& value);
    /// Halves the size with the pooling `op`.
    std::string halve(const std::string& op, const std::string& value, bool roundsUp = false);
    std::string flatten(const std::string& value) { return emit.op("Flatten", {value}); }

    /// Refuses tensors that are left over, since they show that the file has a different architecture.
    void finish(const std::string& logits, ModelFile& model);

    formats::Emitter emit;
    bool padsLikeTensorFlow = false;
    float epsilon = 1e-5F;
    /// The tensors in this module are stored, but the forward pass is known not to use them.
    std::string unusedModule;

private:
    std::string convolve(const std::string& layer, const std::string& value, formats::Attributes attributes);

    std::map<std::string, std::string> used_;
};

} // namespace jostle::architectures
