#pragma once

#include "core/control.h"
#include "runtime/executor.h"

#include <cstdint>
#include <optional>

namespace jostle {

/// Runs one forward pass, which pauses at each variant's `firstStep` to run the rest with that variant's
/// `binding`. The steps ahead of a changed tensor are so computed once. `visit` gets each variant while the
/// executor has its outputs. The variants must be in the order of their first steps.
template <class Variants, class Visit>
void forEachVariant(Executor& executor, const Variants& variants, const Control& control,
                    const Visit& visit) {
    const std::shared_ptr<const Binding> unchanged = executor.binding();
    std::optional<size_t> paused;
    for (const auto& variant : variants) {
        control.checkpoint();
        if (paused != variant.firstStep) {
            executor.bind(unchanged);
            executor.forward(paused.value_or(0), variant.firstStep);
            executor.save(variant.firstStep);
            paused = variant.firstStep;
        }
        executor.bind(variant.binding);
        executor.forward(variant.firstStep, SIZE_MAX);
        visit(variant);
        executor.restore();
    }
    executor.bind(unchanged);
}

} // namespace jostle
