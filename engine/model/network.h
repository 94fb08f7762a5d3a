#pragma once

#include "data/images/fit.h"
#include "formats/model_file.h"
#include "model/head.h"
#include "model/model_input.h"
#include "ops/compile.h"

#include <functional>
#include <mutex>

namespace jostle {

/// A loaded model: images with their channels side by side go in, and each head's logits come out.
/// It never changes, and is safe to use from any thread.
class Network {
public:
    explicit Network(ModelFile file, const InputChoice& choice = {});
    /// Makes the same network with other weights, which shares the plans of `base` and packs only the tensors
    /// that differ. If the weights `mayOverflow`, every plan without gradients catches that.
    Network(std::shared_ptr<const Network> base, WeightSet weights, bool mayOverflow);
    /// Makes the same network with further nodes, which `rewrite` puts into the graph and the stored graph.
    Network(const Network& base, const std::function<void(Graph&)>& rewrite);

    const ModelFile& file() const { return file_; }
    /// The model as it was read, before its input and its heads were adapted.
    const ModelFile& stored() const { return stored_; }
    const Graph& graph() const { return file_.graph; }
    const WeightSet& weights() const { return file_.weights; }
    const InputSpec& input() const { return input_; }

    /// The heads' classes are named by their numbers here. A `Classifier` has the real names.
    const std::vector<Head>& heads() const { return heads_; }

    size_t parameterCount() const;

    /// The number of multiply-adds in one forward pass on one sample.
    double multiplyAdds() const { return multiplyAdds_; }

    /// The batch at which one core gets through a set fastest.
    int64_t streamBatch() const { return streamBatch_; }

    /// How many of the available threads are worth waking for one sample.
    int threadsForOneSample(int available) const;

    struct Compiled {
        std::shared_ptr<const Plan> plan;
        std::shared_ptr<const Binding> binding; ///< It binds the network's own weights.
    };

    /// Compiles the graph the first time that these options are asked for, and keeps the result.
    Compiled compiled(const PlanOptions& options) const;

private:
    struct Slot {
        std::mutex mutex;
        Compiled compiled;
    };

    void measure();

    ModelFile stored_;
    ModelFile file_;
    InputSpec input_;
    std::vector<Head> heads_;
    double multiplyAdds_ = 0;
    int64_t streamBatch_ = 1;
    std::shared_ptr<const Network> base_;
    bool mayOverflow_ = false;
    bool allowsWinograd_ = true;

    mutable BlockPool packed_;
    mutable std::mutex mutex_;
    mutable std::map<PlanOptions, Slot> plans_;
};

} // namespace jostle
