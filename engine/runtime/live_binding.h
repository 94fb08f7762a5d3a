#pragma once

#include "runtime/plan.h"

namespace jostle {

/// A binding of weights that change in place, as they do in training. Refreshing it allocates nothing.
class LiveBinding {
public:
    /// `changing` points to each weight's values. A weight whose pointer is null never changes, and is taken
    /// from `weights`.
    LiveBinding(std::shared_ptr<const Plan> plan, const WeightSet& weights,
                const std::vector<float*>& changing);

    /// Folds and packs the changing weights again. No executor of this binding may run meanwhile.
    void refresh();
    std::shared_ptr<const Binding> binding() const { return binding_; }

private:
    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<Binding> binding_;
    std::vector<std::byte*> pointers_;
    std::vector<Kernel> kernels_;
};

} // namespace jostle
