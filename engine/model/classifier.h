#pragma once

#include "data/images/preprocessing.h"
#include "model/network.h"
#include "runtime/executor.h"

namespace jostle {

/// A network with its preprocessing and class names: pixels in, logits for each head out.
struct Classifier {
    std::shared_ptr<const Network> network;
    Preprocessing preprocessing;
    std::vector<Head> heads;

    const InputSpec& input() const { return network->input(); }
};

/// One sample's logits, by head.
using Prediction = std::vector<std::vector<float>>;

/// Runs a classifier. One thread uses it at a time.
class Session {
public:
    Session(const Classifier& classifier, const PlanOptions& options);

    /// Runs on the caller's own plan and binding, which must have been compiled with `options`.
    Session(const Classifier& classifier, const Network::Compiled& compiled, const PlanOptions& options);

    size_t batch() const { return batch_; }
    Executor& executor() { return executor_; }

    /// Repacks only the tensors that differ from those in use. Set the inputs afterwards.
    void setWeights(const WeightSet& weights, bool catchOverflow = false);

    void setInput(size_t row, std::span<const float> pixels);
    void forward() { executor_.forward(); }
    std::span<const float> logits(size_t head, size_t row = 0) const;

    Prediction prediction(size_t row = 0) const;
    /// Runs one sample.
    Prediction predict(std::span<const float> pixels);

    /// Computes the gradient of the pixels from that of one head's logits, after a forward pass on one
    /// sample.
    void backward(size_t head, std::span<const float> logitGradient, std::span<float> pixelGradient);
    /// Computes the gradient of the pixels from those of several heads. Heads with an empty gradient take no
    /// part.
    void backward(const Prediction& logitGradients, std::span<float> pixelGradient);

    /// Takes one row's gradient back through the preprocessing, after the caller has run the executor's
    /// backward pass.
    void readGradient(size_t row, std::span<float> pixelGradient) const;

private:
    std::shared_ptr<const Network> network_;
    PlanOptions options_;
    Executor executor_;
    std::shared_ptr<const Binding> loaded_;
    size_t batch_;
    size_t heads_;
    bool blueFirst_;

    // The preprocessing is repeated here for a run of many pixels, so that a vector loop can apply it.
    std::vector<float> scale_;
    std::vector<float> shift_;
};

} // namespace jostle
