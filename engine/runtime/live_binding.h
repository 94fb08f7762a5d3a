#pragma once

#include "runtime/plan.h"

namespace jostle {

/// A binding of weights that change in place, as they do in training. Refreshing it allocates nothing.
class LiveBinding {
public:
    /// `changing` has, for each weight, where its values live; null takes it from `weights` for good.
    LiveBinding(std::shared_ptr<const Plan> plan, const WeightSet& weights,
                const std::vector<float*>& changing);

    /// Folds and packs again. No executor of this binding may run meanwhile.
    void refresh();
    std::shared_ptr<const Binding> binding() const { return binding_; }

private:
    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<Binding> binding_;
    std::vector<std::byte*> pointers_;
    std::vector<Kernel> kernels_;
};

} // namespace jostle
