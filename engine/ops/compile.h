#pragma once

#include "runtime/plan.h"

namespace jostle {

struct PlanOptions {
    int64_t batch = 1;
    bool inputGradient = false;
    int threads = 1;

    auto operator<=>(const PlanOptions&) const = default;
};

/// The plan's input and outputs are row-major.
std::shared_ptr<const Plan> compile(const Graph& graph, const PlanOptions& options);

} // namespace jostle
