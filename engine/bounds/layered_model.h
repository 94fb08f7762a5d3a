#pragma once

#include "bounds/affine_form.h"

#include <map>

namespace jostle {

/// A model as bounds see it: layers of neurons, each of which applies one function to an affine form of
/// earlier neurons. The first layer is the sample, and the last is one head's logits.
class LayeredModel {
public:
    enum class Function { Input, Identity, Relu, Sigmoid, Tanh, Maximum };

    /// Neighbouring neurons that read the same sources, such as the channels at one place of a convolution.
    struct Block {
        uint32_t first = 0;
        uint32_t count = 0;
        std::vector<uint32_t> sources;
        const float* weights = nullptr; ///< There is a row for each neuron, with a value for each source.
    };

    struct Layer {
        Function function = Function::Identity;
        uint32_t first = 0;
        uint32_t end = 0;
        uint32_t firstBlock = 0;
        uint32_t endBlock = 0;
        /// Each neuron reads one source at most, so intervals bound it as tightly as its source is bounded.
        bool isSimple = true;
        bool readsOnlyInput = true;
        /// In a layer of maxima, these end the groups of neurons that compete. One neuron of a group gives
        /// the maximum of all their inputs, and the others give 0.
        std::vector<uint32_t> groupEnds;
    };

    explicit LayeredModel(size_t inputs);
    LayeredModel(const LayeredModel&) = delete;
    LayeredModel& operator=(const LayeredModel&) = delete;
    ~LayeredModel() = default;

    /// Adds a layer, and returns its outputs.
    AffineForm apply(Function function, const AffineForm& inputs);
    /// Returns the maximum of each group of the inputs. `groupSizes` has an entry for each element of
    /// `shape`.
    AffineForm maximum(const AffineForm& inputs, const std::vector<uint32_t>& groupSizes, const Shape& shape);
    void setLogits(const AffineForm& logits);

    const std::vector<Layer>& layers() const { return layers_; }
    const std::vector<Block>& blocks() const { return blocks_; }
    size_t neuronCount() const { return biases_.size(); }
    size_t inputCount() const { return layers_.front().end; }
    uint32_t layerOf(uint32_t neuron) const { return layerOf_[neuron]; }
    uint32_t blockOf(uint32_t neuron) const { return blockOf_[neuron]; }
    const std::vector<float>& biases() const { return biases_; }
    const std::vector<float>& biasSizes() const { return biasSizes_; }
    /// Returns the neuron of each logit.
    const std::vector<uint32_t>& logits() const { return logits_; }

private:
    /// Returns the neuron of each element. `blocks` lists the elements in the order of their neurons.
    std::vector<uint32_t> addLayer(Function function, const AffineForm& inputs,
                                   const std::vector<std::vector<size_t>>& blocks);

    std::vector<Layer> layers_;
    std::vector<Block> blocks_;
    /// Equal blocks share their weights, as those of a convolution do. The key is the weights' bytes.
    std::map<std::string, std::vector<float>> weights_;
    std::vector<uint32_t> layerOf_;
    std::vector<uint32_t> blockOf_;
    std::vector<float> biases_;
    std::vector<float> biasSizes_;
    std::vector<uint32_t> logits_;
    size_t terms_ = 0;
};

} // namespace jostle
