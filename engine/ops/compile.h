#pragma once

#include "core/precision.h"
#include "runtime/plan.h"

namespace jostle {

struct PlanOptions {
    int64_t batch = 1;
    bool inputGradient = false;
    int threads = 1;
    Precision precision = Precision::Fp32;
    std::string watched; ///< An inner value to keep, with its gradient.
    bool weightGradients = false;
    /// oneDNN's ReLU and pooling turn NaN into a number. With this, an overflow in any layer makes the
    /// sample's outputs NaN.
    bool catchesOverflow = false;

    auto operator<=>(const PlanOptions&) const = default;
};

/// `wanted`, or fp32 if this processor has no bf16.
Precision usablePrecision(Precision wanted);

/// The plan's input and outputs are row-major.
std::shared_ptr<const Plan> compile(const Graph& graph, const PlanOptions& options);

} // namespace jostle
